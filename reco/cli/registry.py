"""The commands that show and move the aliases."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Group

from reco.cli.options import open_registry, served_settings
from reco.cli.output import Json, notice, show
from reco.errors import NO_CHAMPION
from reco.report.text import heading, table, text

if TYPE_CHECKING:
    from reco.ops.registry import Registry

_MOST_SHOWN = 15


def status(as_json: Json = False) -> None:
    """Show the champion, the challenger, the previous champion and how they came about."""
    _show_status(open_registry(), as_json)


def promote(
    version: Annotated[str, typer.Argument(help="A version or an alias.")] = "challenger",
    as_json: Json = False,
) -> None:
    """Make a version the champion, without the gate."""
    from reco.ops import promotion

    registry = open_registry()
    notice(f"Version {promotion.promote(registry, version).number} is now the champion.", "green")
    _show_status(registry, as_json)


def rollback(as_json: Json = False) -> None:
    """Restore the previous champion. No run undoes this; only `reco promote` does."""
    from reco.ops import promotion
    from reco.ops.feedback import existing_store
    from reco.ops.live_tests import LiveTests

    registry = open_registry(settings := served_settings())
    restored, rejected = promotion.rollback(registry)
    notice(f"Version {restored.number} is the champion again.", "green")
    notice(f"Version {rejected.number} is held back until `reco promote {rejected.number}`.")
    store = existing_store(registry.project, settings)
    if store and (ended := LiveTests(registry, settings).end_if_showing(rejected.number)):
        notice(f"The live test has ended. {ended}")
    _show_status(registry, as_json)


def _show_status(registry: "Registry", as_json: bool) -> None:
    aliases, versions = registry.aliases(), registry.versions()
    history = sorted((entry for v in versions for entry in v.history), key=lambda entry: entry.time)
    listed = table(">version", "model", "trained until", "state")
    for age, version in enumerate(reversed(versions)):
        state: list[str] = [alias for alias, number in aliases.items() if number == version.number]
        if state or age < _MOST_SHOWN:
            state += ["rolled back"] * bool(version.rejected)
            until = version.tags.get("trained_until", "")[:16].replace("T", " ")
            listed.add_row(
                version.number, text(version.tags.get("kind", "")), until, ", ".join(state)
            )
    happened = table("time (UTC)", "outcome", ">champion", "reason")
    for entry in history[-_MOST_SHOWN:]:
        happened.add_row(
            f"{entry.time:%Y-%m-%d %H:%M}", entry.outcome, entry.version, text(entry.reason)
        )

    view = Group(heading(f"Versions of '{registry.name}'"), listed, heading("History"), happened)
    held = [version.number for version in versions if version.rejected]
    document = {"name": registry.name, **aliases, "held": held, "history": history}
    show(view if versions else text(NO_CHAMPION), document, as_json)
