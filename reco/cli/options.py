"""Options that several commands share, and the project that they act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reco.cli.data_options import DataOptions
from reco.cli.output import notice, show_progress

if TYPE_CHECKING:
    from reco.ops.registry import Registry
    from reco.ops.settings import Settings

NO_CHAMPION = "There is no champion yet. Start with `reco run EVENTS` or `reco demo`."


def read_settings(
    data: DataOptions | None = None, models: str | None = None, budget: float | None = None
) -> "Settings":
    """`reco.toml` with the command line laid over it."""
    from reco.ops.settings import Settings

    changes = {
        key: value
        for key, value in (("data", data or None), ("budget", budget))
        if value is not None
    }
    settings = Settings.read(changes=changes)
    if models is None:
        return settings
    chosen = tuple(model for kind in split_list(models) or [""] for model in settings.named(kind))
    return settings.model_copy(update={"models": chosen})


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
