"""Options that several commands share, and the project that they act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reco.cli.output import notice, show_progress
from reco.errors import InputError

if TYPE_CHECKING:
    from reco.ops.registry import Registry
    from reco.ops.settings import Settings

NO_CHAMPION = "There is no champion yet. Start with `reco run EVENTS` or `reco demo`."

Events = Annotated[
    str | None, typer.Argument(help="The file of events. By default, the one in reco.toml.")
]
Items = Annotated[
    str | None, typer.Option(metavar="FILE", help="A table that describes the items.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Which column is the user, item, timestamp, rating or weight. Repeatable.",
    ),
]


def read_settings(
    events: str | None = None,
    items: str | None = None,
    columns: list[str] | None = None,
    models: str | None = None,
) -> "Settings":
    """`reco.toml` with the command line laid over it."""
    from reco.ops.settings import Settings

    roles = {}
    for column in columns or []:
        role, equals, name = column.partition("=")
        if not equals:
            raise InputError(f"--column takes ROLE=NAME, such as user=CustomerID, not '{column}'.")
        roles[role.strip()] = name
    data = {"events": events, "items": items, "columns": roles}
    changes: dict[str, Any] = {"data": {key: value for key, value in data.items() if value}}
    if models is not None:
        changes["models"] = split_list(models)
    return Settings.read(changes=changes)


def split_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def open_registry() -> "Registry":
    """The project's model. Until it has a champion, the demo's stands in if it was run here."""
    from reco.ops.project import Project
    from reco.ops.registry import Registry

    project, settings = Project(), read_settings()
    registry = Registry(project, settings.registered_name)
    if registry.aliases()["champion"] is None and project.demo.exists():
        notice("Using the demo's model, which was trained on synthetic data.")
        return Registry(project, settings.model_copy(update={"synthetic": True}).registered_name)
    return registry


@contextmanager
def orchestrated(*slow_modules: str) -> Iterator[None]:
    """Around a flow. Runs in one folder take turns, as they share Prefect's database."""
    from filelock import Timeout

    from reco.ops.project import Project

    show_progress()
    turn = Project().lock("run")
    try:
        turn.acquire(blocking=False)
    except Timeout:
        notice("Waiting for another run in this folder to end")
        turn.acquire()
    try:
        notice("Starting Prefect and MLflow")
        from reco.flows.orchestration import warm_up

        warm_up(*slow_modules)
        yield
    finally:
        turn.release()
