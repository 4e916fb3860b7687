"""The commands that ask the champion."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reco.cli.data_options import pairs
from reco.cli.options import NO_CHAMPION, open_registry, split_list
from reco.cli.output import Json, notice, show
from reco.errors import InputError
from reco.report.text import table, text

if TYPE_CHECKING:
    import pandas as pd

    from reco.recommender.recommender import Recommender

Length = Annotated[int, typer.Option("-k", min=1, help="The length of the list.")]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="CONDITION", help="Such as 'price <= 20'. Repeatable."),
]


def recommend(
    user: Annotated[str | None, typer.Argument(help="The user's id.")] = None,
    history: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Liked items, as for a new visitor. A=4 gives a rating."),
    ] = None,
    profile: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A visitor's attribute, such as age=31."),
    ] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="The occasion, such as weekday=Sunday."),
    ] = None,
    require: Require = None,
    k: Length = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Give each item's reason.")] = False,
    as_json: Json = False,
) -> None:
    """Show the champion's list for a user, or for a visitor."""
    if user is None and history is None and not profile and not require:
        raise InputError("Say who the list is for: reco recommend USER, or --history A,B.")
    version, model = _champion()
    if user is not None and user.strip() not in model.users.ids:
        notice(f"The champion has not seen user '{user}'.", "yellow")
    answers = None if history is None else dict(_answer(model, a) for a in split_list(history))
    if unknown := [item for item in answers or [] if item not in model.items.ids]:
        notice(f"The champion does not know these items: {', '.join(unknown)}", "yellow")
    lists = model.recommend(
        user,
        k,
        history=answers,
        profile=pairs("--profile", "KEY=VALUE", profile) if profile else None,
        context=pairs("--context", "KEY=VALUE", context) if context else None,
        require=require or (),
        explain=explain,
    )
    _show_list(model, version, lists, as_json)


def similar(
    item: Annotated[str, typer.Argument(help="The item's id or title.")],
    require: Require = None,
    k: Length = 10,
    as_json: Json = False,
) -> None:
    """Show the items most like an item."""
    version, model = _champion()
    found = model.find_item(item)
    notice(f"Like {model.titles(found)[0] or 'item'} [{found}]")
    lists = model.similar(found, k, require or ())
    _show_list(model, version, lists.assign(item=lists["similar"]), as_json)


def questions(k: Length = 10, as_json: Json = False) -> None:
    """Show popular and varied items to ask a new user about."""
    version, model = _champion()
    _show_list(model, version, model.questions(k), as_json)
    notice("Give the answers as: reco recommend --history A,B=no")


def _answer(model: "Recommender", text: str) -> tuple[Any, float | bool]:
    item, equals, answer = text.rpartition("=")
    if not equals or text in model.items.ids:
        return text, True
    try:
        return item, answer == "yes" if answer in ("yes", "no") else float(answer)
    except ValueError:
        raise InputError(
            f"In --history, '{item}' takes a rating, yes or no, not '{answer}'."
        ) from None


def _champion() -> tuple[str, "Recommender"]:
    registry = open_registry()
    if registry.aliases()["champion"] is None:
        raise InputError(NO_CHAMPION)
    version = registry.version("champion")
    return version.number, registry.load(version)


def _show_list(model: "Recommender", version: str, lists: "pd.DataFrame", as_json: bool) -> None:
    keys = [
        key
        for key in ("item", "title", "score", "source", "reason")
        if key in lists or key == "title"
    ]
    titles = model.titles(lists["item"])
    rows = lists.assign(title=None)[keys].to_dict("records")
    for row, title in zip(rows, titles, strict=True):
        row["title"] = title
    shown = [key for key in keys if key != "title" or any(titles)]
    grid = table(">#", *(">" * (key == "score") + key for key in shown))
    for rank, row in enumerate(rows, start=1):
        cells = (f"{row[key]:.3f}" if key == "score" else row[key] or "" for key in shown)
        grid.add_row(*map(text, (rank, *cells)))
    show(grid, {"version": version, "items": rows}, as_json)
