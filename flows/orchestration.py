"""How our flows and tasks are declared, and how Prefect's temporary server is looked after."""

import logging
import textwrap
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from importlib import import_module
from io import StringIO
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from prefect import Flow, Task, flow, get_client, task
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.core import Block
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run, task_run
from prefect.settings import get_current_settings
from rich.console import Console, RenderableType

from reco.errors import InputError
from reco.ops.settings import Settings

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("reco")

_LONGEST_WAIT_SECONDS = 30
_latest_task: deque[UUID] = deque(maxlen=1)


def stage(function: Callable[P, R]) -> Flow[P, R]:
    """A flow. Its results are files, so Prefect keeps none, and pickles nothing."""

    @wraps(function)
    def body(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        finally:
            _wait_for_records()

    return flow(name=f"reco-{function.__name__.replace('_', '-')}", persist_result=False)(body)


def step(name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """A task. Finished work is found again by content, not through Prefect's cache."""

    def declare(function: Callable[P, R]) -> Task[P, R]:
        @wraps(function)
        def body(*args: P.args, **kwargs: P.kwargs) -> R:
            _latest_task.append(UUID(task_run.id))
            return function(*args, **kwargs)

        return task(task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(body)

    return declare


def publish(key: str, view: RenderableType) -> None:
    """As an artifact of the run. Indented, it is a block of code, so users' text stays text."""
    console = Console(width=110, file=(page := StringIO()), color_system=None)
    console.print(view)
    create_markdown_artifact(textwrap.indent(page.getvalue(), "    "), key=f"reco-{key}")


def notify(settings: Settings, subject: str, body: str) -> None:
    if settings.notify:
        try:
            channel: Any = Block.load(settings.notify)
        except ValueError:
            message = f"Prefect has no block '{settings.notify}'. `notify` takes TYPE/NAME."
            raise InputError(message) from None
        channel.notify(body, subject)


def warm_up(*modules: str) -> None:
    """Imports these slow modules while the temporary server starts."""
    if get_current_settings().api.url:
        return
    from prefect.server.api.server import SubprocessASGIServer

    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(SubprocessASGIServer().start)
        for module in modules:
            import_module(module)
        started.result()


def _wait_for_records() -> None:
    """The temporary server ends with this process, and would lose what it had yet to write."""
    if flow_run.parent_flow_run_id or get_current_settings().api.url or not _latest_task:
        return
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                recorded = client.read_task_run(_latest_task[0]).state
                if recorded and recorded.is_final():
                    return
            time.sleep(0.05)
