"""How our flows and tasks are declared."""

import logging
import os
import textwrap
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import wraps
from io import StringIO
from typing import ParamSpec, TypeVar
from uuid import UUID

from prefect import Flow, Task, flow, get_client, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run, task_run
from prefect.settings import get_current_settings
from rich.console import Console, RenderableType

from reco.flows.recovery import close_leftovers
from reco.ops.jobs import current_job, under_way
from reco.ops.parts import TEMPORARY
from reco.ops.project import Project

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("reco")

_LONGEST_WAIT_SECONDS = 30
_latest_task: deque[UUID] = deque(maxlen=1)


def stage(function: Callable[P, R]) -> Flow[P, R]:
    """A flow. Its results are files, so Prefect keeps none, and pickles nothing."""

    @wraps(function)
    def body(*args: P.args, **kwargs: P.kwargs) -> R:
        if current_job.get():
            return function(*args, **kwargs)
        try:
            with under_way(Project(), flow_run.id):
                close_leftovers()
                return function(*args, **kwargs)
        finally:
            _wait_for_records()

    return flow(
        name=f"reco-{function.__name__.replace('_', '-')}",
        flow_run_name=lambda: f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}",  # Prefect's are at random.
        persist_result=False,
    )(body)


def step(name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """A task. Finished work is found again by content, not through Prefect's cache."""

    def declare(function: Callable[P, R]) -> Task[P, R]:
        @wraps(function)
        def body(*args: P.args, **kwargs: P.kwargs) -> R:
            _latest_task.append(UUID(task_run.id))
            return function(*args, **kwargs)

        return task(task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(body)

    return declare


def publish(key: str, about: str, view: RenderableType) -> None:
    """As an artifact of the run. Indented, it is a block of code, so users' text stays text."""
    console = Console(width=110, file=(page := StringIO()), color_system=None)
    console.print(view)
    create_markdown_artifact(textwrap.indent(page.getvalue(), "    "), f"reco-{key}", about)


def send_last_logs() -> None:
    """Prefect would do so at exit, when a temporary server has gone."""
    APILogWorker.drain_all()
    EventsWorker.drain_all()


def _wait_for_records() -> None:
    """The temporary server ends with this process, and would lose what it had yet to write."""
    if not _latest_task or (get_current_settings().api.url and TEMPORARY not in os.environ):
        return
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                recorded = client.read_task_run(_latest_task[0]).state
                if recorded and recorded.is_final():
                    return
            time.sleep(0.05)
