"""Options that several commands share, and the project that they act on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from reco.cli.data_options import DataOptions
from reco.cli.output import notice, show_progress

if TYPE_CHECKING:
    from reco.ops.registry import Registry
    from reco.ops.settings import Settings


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


def served_settings() -> "Settings":
    """The project's. Until its model has a champion, the demo's stands in if it was run here."""
    from reco.ops.project import Project

    project, settings = Project(), read_settings()
    if not project.demo.exists() or any((project.state / "serving" / settings.name).glob("*/")):
        return settings
    from reco.ops.version import embedded_champions

    found = embedded_champions(project, settings.registered_name)
    if found or (found is None and open_registry(settings).alias("champion")):
        return settings
    notice("Using the demo's model, which was trained on synthetic data.")
    return settings.model_copy(update={"synthetic": True})


def open_registry(settings: "Settings | None" = None) -> "Registry":
    from reco.ops.project import Project
    from reco.ops.registry import Registry

    return Registry(Project(), (settings or served_settings()).registered_name)


def with_a_champion() -> tuple["Registry", "Settings"]:
    registry = open_registry(settings := served_settings())
    registry.version("champion")  # It says so if there is none.
    return registry, settings


@contextmanager
def orchestrated(*slow_modules: str) -> Iterator[None]:
    """Around a flow. The slow modules are imported while Prefect's temporary server starts."""
    from reco.ops.parts import temporary_prefect_part
    from reco.ops.project import Project
    from reco.ops.stack import Stack

    show_progress()
    with between_runs(), Stack(Project()) as stack:
        notice("Starting Prefect and MLflow")
        if not os.environ.get("PREFECT_API_URL"):
            stack.start(server := temporary_prefect_part(Project()))
            os.environ.update(server.env)
            for module in ("reco.flows", *slow_modules):
                import_module(module)
            import_module("reco.ops.client").connect(Project())
            stack.wait_for(server)
            stack.callback(import_module("reco.flows.orchestration").send_last_logs)
        yield


@contextmanager
def between_runs() -> Iterator[None]:
    """Runs in one folder take turns, as they share Prefect's database."""
    from filelock import Timeout

    from reco.ops.project import Project

    turn = Project().lock("run")
    try:
        turn.acquire(blocking=False)
    except Timeout:
        notice("Waiting for another run in this folder to end")
        turn.acquire()
    try:
        yield
    finally:
        turn.release()
