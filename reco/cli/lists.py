"""The commands that ask the champion."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reco.cli.data_options import pairs
from reco.cli.options import served_settings, split_list
from reco.cli.output import Json, notice, show
from reco.errors import InputError
from reco.report.text import table, text

if TYPE_CHECKING:
    from reco.feedback.store import EventStore
    from reco.serving.clerk import Clerk
    from reco.serving.messages import Ask

Length = Annotated[int, typer.Option("-k", min=1, help="The length of the list.")]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="CONDITION", help="Such as 'price <= 20'. Repeatable."),
]
Placement = Annotated[str, typer.Option(metavar="NAME", help="Whose source and rules apply.")]


def recommend(
    user: Annotated[str | None, typer.Argument(help="The user's id.")] = None,
    history: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Liked items, by id or title. A=4 gives a rating."),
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
    placement: Placement = "default",
    everyone: Annotated[
        bool, typer.Option("--all", help="Write every user's list to --out.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="A .csv or .parquet file, or a database.")
    ] = None,
    table_name: Annotated[
        str, typer.Option("--table", metavar="NAME", help="In that database.")
    ] = "recommendations",
    as_json: Json = False,
) -> None:
    """Show the champion's list for a user or a visitor, or write every user's."""
    from reco.serving.messages import Ask

    someone = user is not None or history is not None or profile or require
    if everyone or out:
        if someone or context or explain or not (everyone and out):
            raise InputError(
                "--all and --out go together, and with only -k, --placement and --table."
            )
        return _export(out, table_name, placement, k, as_json)
    if not someone and placement == "default":
        raise InputError("Say who the list is for: reco recommend USER, or --history A,B.")
    clerk, store = _champion()
    answers = dict(_answer(clerk, answer) for answer in split_list(history or ""))
    if unknown := [item for item in answers if clerk.catalogue.items.index(item) < 0]:
        notice(f"The champion does not know these items: {', '.join(unknown)}", "yellow")
    ask = Ask.model_construct(
        user=user and user.strip(),
        history=answers,
        k=k,
        placement=placement,
        profile={**pairs("--profile", "KEY=VALUE", profile or [])},
        context={**pairs("--context", "KEY=VALUE", context or [])},
        require=require or [],
        explain=explain,
    )
    return _show_list(clerk.version, _slots(clerk, store, ask), as_json)


def similar(
    item: Annotated[str, typer.Argument(help="The item's id or title.")],
    require: Require = None,
    k: Length = 10,
    placement: Placement = "similar",
    as_json: Json = False,
) -> None:
    """Show the items most like an item."""
    from reco.serving.messages import SimilarAsk

    clerk, store = _champion()
    catalogue = clerk.catalogue
    found = catalogue.about(catalogue.titles.find(item.strip(), catalogue.items))
    notice(f"Like {found['title'] or 'item'} [{found['item']}]")
    ask = SimilarAsk.model_construct(
        item=found["item"], k=k, placement=placement, require=require or []
    )
    _show_list(clerk.version, _slots(clerk, store, ask), as_json)


def questions(k: Length = 10, as_json: Json = False) -> None:
    """Show popular and varied items to ask a new user about."""
    clerk, _ = _champion()
    _show_list(clerk.version, clerk.questions(k), as_json)
    notice("Give the answers as: reco recommend --history A,B=no")


def _export(out: str, table_name: str, placement: str, k: int, as_json: bool) -> None:
    from reco.data.reading.location import Location
    from reco.ops.settings import Export
    from reco.serving.local import export_lists

    to = Export(out=(target := Location(out)), table=table_name, placement=placement, k=k)
    version, rows = export_lists(served_settings(), to)
    view = text(f"Wrote {rows:,} rows from version {version} to {target}")
    show(view, {"version": version, "rows": rows, "out": str(target)}, as_json)


def _answer(clerk: "Clerk", text: str) -> tuple[Any, float | bool]:
    name, equals, answer = text.rpartition("=")
    if not equals or clerk.catalogue.items.index(text) >= 0:
        return _item_named(clerk, text), True
    item = _item_named(clerk, name)
    try:
        return item, answer == "yes" if answer in ("yes", "no") else float(answer)
    except ValueError:
        raise InputError(
            f"In --history, '{name}' takes a rating, yes or no, not '{answer}'."
        ) from None


def _item_named(clerk: "Clerk", name: str) -> str:
    """The id of the item that has this id or whole title. An unknown name stays as it is."""
    items, titles = clerk.catalogue.items, clerk.catalogue.titles
    if items.index(name) >= 0 or not len(titles.match(name, whole=True)):
        return name
    return items.texts[titles.find(name, items, whole=True)]


def _champion() -> tuple["Clerk", "EventStore | None"]:
    from reco.serving.local import registered_clerk

    return registered_clerk(served_settings())


def _slots(clerk: "Clerk", store: "EventStore | None", ask: "Ask") -> list[dict[str, Any]]:
    from reco.data.conditions import fitting

    deeds = store.fresh(ask.user, clerk.read_at)[1] if store else []
    if ask.user is not None and not deeds and clerk.model.users.index(ask.user) < 0:
        notice(f"The champion has not seen user '{ask.user}'.", "yellow")
    slots, catalogue = clerk.serve(ask, deeds).slots, clerk.catalogue
    if not slots and (eligible := clerk.shelf(ask.placement).eligible).any():
        # It says which requirement to relax.
        fitting(ask.require, catalogue.items.ids[eligible], catalogue.attributes[eligible])
    return slots


def _show_list(version: str, slots: list[dict[str, Any]], as_json: bool) -> None:
    keys = ("item", "title", "score", "source", "reason")
    shown = [key for key in keys if any(slot.get(key) is not None for slot in slots)]
    grid = table(">#", *(">" * (key == "score") + key for key in shown))
    for rank, slot in enumerate(slots, start=1):
        cells = (f"{slot[key]:.3f}" if key == "score" else slot[key] or "" for key in shown)
        grid.add_row(*map(text, (rank, *cells)))
    show(grid, {"version": version, "items": slots}, as_json)
