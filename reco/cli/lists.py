"""The commands that ask the champion."""

from typing import TYPE_CHECKING, Annotated

import typer

from reco.cli.options import NO_CHAMPION, open_registry, split_list
from reco.cli.output import Json, notice, show
from reco.errors import InputError
from reco.report.text import table, text

if TYPE_CHECKING:
    import pandas as pd

    from reco.recommender.recommender import Recommender

Length = Annotated[int, typer.Option("-k", min=1, help="The length of the list.")]


def recommend(
    user: Annotated[str | None, typer.Argument(help="The user's id.")] = None,
    history: Annotated[
        str | None, typer.Option(metavar="A,B", help="Ids of liked items, as for a new visitor.")
    ] = None,
    k: Length = 10,
    as_json: Json = False,
) -> None:
    """Show the champion's list for a user, or for a history."""
    if user is None and history is None:
        raise InputError("Say who the list is for: reco recommend USER, or --history A,B.")
    version, model = _champion()
    if user is not None and user.strip() not in model.users.ids:
        notice(f"The champion has not seen user '{user}'.", "yellow")
    liked = None if history is None else split_list(history)
    if unknown := [item for item in liked or [] if item not in model.items.ids]:
        notice(f"The champion does not know these items: {', '.join(unknown)}", "yellow")
    _show_list(model, version, model.recommend(user, k, history=liked), as_json)


def similar(
    item: Annotated[str, typer.Argument(help="The item's id or title.")],
    k: Length = 10,
    as_json: Json = False,
) -> None:
    """Show the items most like an item."""
    version, model = _champion()
    found = model.find_item(item)
    notice(f"Like {model.titles(found)[0] or 'item'} [{found}]")
    lists = model.similar(found, k)
    _show_list(model, version, lists.assign(item=lists["similar"]), as_json)


def _champion() -> tuple[str, "Recommender"]:
    registry = open_registry()
    if registry.aliases()["champion"] is None:
        raise InputError(NO_CHAMPION)
    version = registry.version("champion")
    return version.number, registry.load(version)


def _show_list(model: "Recommender", version: str, lists: "pd.DataFrame", as_json: bool) -> None:
    titles = model.titles(lists["item"])
    rows = [
        {"item": item, "score": score, "source": source, "title": title}
        for item, score, source, title in zip(
            lists["item"], lists["score"], lists["source"], titles, strict=True
        )
    ]
    titled = any(titles)
    grid = table(">#", "item", *["title"] * titled, ">score", "source")
    for rank, row in enumerate(rows, start=1):
        cells = [
            rank,
            row["item"],
            *[row["title"] or ""] * titled,
            f"{row['score']:.3f}",
            row["source"],
        ]
        grid.add_row(*map(text, cells))
    show(grid, {"version": version, "items": rows}, as_json)
