"""The flows that run on a schedule. Each reads `reco.toml` afresh, and they take turns."""

from collections.abc import Callable
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from reco.data.reading.location import scrubbed
from reco.errors import InputError
from reco.flows import batch, experiments, monitoring
from reco.flows.orchestration import log, notify
from reco.flows.whole import pipeline
from reco.ops import cleaning
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.ops.transient import is_transient

RETRY_SECONDS = [30.0, 120.0, 600.0]


@flow(name="reco-retrain", persist_result=False)
def retrain(force: bool = False, accept_changes: bool = False, budget: float | None = None) -> None:
    """The whole pipeline, on the data as it is now.

    Args:
        force: Run even with the last run's data and settings.
        accept_changes: Take data that differs oddly from the last run's.
        budget: Seconds for tuning, in place of those in reco.toml.
    """
    settings = Settings.read(changes={} if budget is None else {"budget": budget})
    _unattended("retrain", settings, lambda: pipeline(settings, force, accept_changes))


@flow(name="reco-check-live-test", persist_result=False)
def check_live_test() -> None:
    """Promotes on a win, stops on harm or at the deadline, or starts a test that is due."""
    settings = Settings.read()
    _unattended("check the live test", settings, lambda: experiments.follow_policy(settings))


@flow(name="reco-monitor", persist_result=False)
def monitor() -> None:
    """Looks for drift, and notifies and retrains if reco.toml says so."""
    settings = Settings.read()
    _unattended("monitor", settings, lambda: monitoring.monitor(settings))


@flow(name="reco-export", persist_result=False)
def export() -> None:
    """Writes every user's list, as `[export]` in reco.toml says."""
    settings = Settings.read()
    if (to := settings.export) is None:
        raise InputError("Say where the lists go: `out` under [export] in reco.toml.")
    _unattended("export", settings, lambda: batch.write_lists(to.out, to.placement, to.k, to.table))


@flow(name="reco-clean", persist_result=False)
def clean() -> None:
    """Removes old versions' files, runs, copies of data and served lists."""
    settings = Settings.read()

    def job() -> None:
        log.info(
            "Removed: %s", cleaning.clean(Registry(Project(), settings.registered_name), settings)
        )

    _unattended("clean up", settings, job)


def _unattended(name: str, settings: Settings, job: Callable[[], object]) -> None:
    @task(
        name=name,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    def attempt() -> None:
        with Project().lock("run"):
            job()

    try:
        attempt()
    except Exception as error:
        subject = f"reco: '{settings.registered_name}' failed to {name}"
        notify(settings, subject, f"{subject}. {scrubbed(str(error))[:1000]}")
        raise


def _may_pass(task: Any, run: Any, state: Any) -> bool:
    return is_transient(state.data)
