"""The options that say where data is, which every command that reads data takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeAlias

import typer

from reco.errors import InputError

DataOptions: TypeAlias = dict[str, Any]
"""The settings of `[data]` that the command line states."""


def _option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Data")


_EVENTS = "Files, folders, globs or URLs of events. By default, those in reco.toml."
_ROLES = "Which column is the user, item, timestamp, rating, weight, event or basket. Repeatable."
_LAYOUTS = "users_as_rows, users_as_columns or item_lists, if a row is not one event."


def _data_options(
    events: Annotated[list[str] | None, typer.Argument(help=_EVENTS)] = None,
    items: Annotated[list[str] | None, _option(metavar="FILE", help="Describes items.")] = None,
    users: Annotated[list[str] | None, _option(metavar="FILE", help="Describes users.")] = None,
    friends: Annotated[list[str] | None, _option(metavar="FILE", help="Links users.")] = None,
    columns: Annotated[
        list[str] | None, _option("--column", metavar="ROLE=NAME", help=_ROLES)
    ] = None,
    layout: Annotated[str | None, _option(metavar="NAME", help=_LAYOUTS)] = None,
    encoding: Annotated[str | None, _option(metavar="NAME", help="If it is not UTF-8.")] = None,
    sheet: Annotated[str | None, _option(metavar="NAME", help="Of a workbook.")] = None,
    table: Annotated[str | None, _option(metavar="NAME", help="Of a database.")] = None,
    query: Annotated[str | None, _option(metavar="SQL", help="In place of a table.")] = None,
    settings: Annotated[
        list[str] | None,
        _option("--set", metavar="KEY=VALUE", help="Any setting of [data], such as missing=99."),
    ] = None,
) -> DataOptions:
    stated = {key: value for key, value in locals().items() if value and key != "settings"}
    if columns:
        stated["columns"] = pairs("--column", "ROLE=NAME, such as user=CustomerID", columns)
    return stated | stated_settings(settings)


def stated_settings(texts: list[str] | None) -> dict[str, Any]:
    stated = pairs("--set", "KEY=VALUE, such as day_first=true", texts or [])
    return {key: _value(text) for key, text in stated.items()}


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these options, which it gets as its first argument."""
    shared = inspect.signature(_data_options).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def with_options(**options: Any) -> None:
        command(_data_options(**{name: options.pop(name) for name in shared}), **options)

    parameters = [*shared.values(), *own]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options


def pairs(option: str, form: str, texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} takes {form}, not '{text}'.")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}


def _value(text: str) -> Any:
    """As TOML, or else as text that needs no quotes."""
    import tomllib

    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
