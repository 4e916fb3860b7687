"""The flows that run on a schedule. Each reads `reco.toml` afresh, and they take turns."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from prefect import Flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run, task_run

from reco.flows import batch, experiments, monitoring
from reco.flows.alerts import tell_of_failure
from reco.flows.orchestration import log, stage
from reco.flows.whole import pipeline
from reco.ops import cleaning
from reco.ops.leftovers import close_mlflow_runs
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.ops.transient import is_transient

P = ParamSpec("P")

RETRY_SECONDS = [30.0, 120.0, 600.0]


def _unattended(job: Callable[P, None]) -> Flow[P, None]:
    """A flow that tries again while a server is away, and tells of any other end."""

    @wraps(job)
    def body(*args: P.args, **kwargs: P.kwargs) -> None:
        @task(
            name=job.__name__.replace("_", " "),
            retries=len(RETRY_SECONDS),
            retry_delay_seconds=RETRY_SECONDS,
            retry_condition_fn=_may_pass,
            cache_policy=NO_CACHE,
            persist_result=False,
        )
        def attempt() -> None:
            with Project().lock("run"):
                if task_run.run_count > 1:
                    close_mlflow_runs(Project(), flow_run.id)
                job(*args, **kwargs)

        attempt()

    return stage(body).with_options(on_failure=[_tell], on_crashed=[_tell], on_cancellation=[_tell])


def _may_pass(task: Any, run: Any, state: Any) -> bool:
    return is_transient(state.data)


def _tell(flow: Any, flow_run: Any, state: Any) -> None:
    cause = (state.message or "").removeprefix("Flow run encountered an exception: ")
    if state.is_cancelling() or state.is_cancelled():
        cause = "It was cancelled."
    tell_of_failure(flow.name, cause.removeprefix("InputError: "))


@_unattended
def retrain(force: bool = False, accept_changes: bool = False, budget: float | None = None) -> None:
    """The whole pipeline, on the data as it is now.

    Args:
        force: Run even with the last run's data and settings.
        accept_changes: Take data that differs oddly from the last run's.
        budget: Seconds for tuning, in place of those in reco.toml.
    """
    settings = Settings.read(changes={} if budget is None else {"budget": budget})
    pipeline(settings, force, accept_changes)


@_unattended
def check_live_test() -> None:
    """Promotes on a win, stops on harm or at the deadline, or starts a test that is due."""
    experiments.follow_policy(Settings.read())


@_unattended
def monitor() -> None:
    """Looks for drift, and notifies and retrains if reco.toml says so."""
    monitoring.monitor(Settings.read())


@_unattended
def export() -> None:
    """Writes every user's list, as `[export]` in reco.toml says."""
    batch.write_lists(Settings.read())


@_unattended
def clean() -> None:
    """Removes old versions' files, runs, copies of data and served lists."""
    settings = Settings.read()
    log.info("Removed: %s", cleaning.clean(Registry(Project(), settings.registered_name), settings))
