"""The scheduled flows as Prefect deployments, and the process that runs them."""

import tempfile
from typing import Any

from prefect import serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from reco.errors import InputError
from reco.flows import scheduled
from reco.flows.alerts import remember_whom_to_tell
from reco.flows.orchestration import log
from reco.flows.recovery import close_leftovers
from reco.ops.project import Project
from reco.ops.settings import Settings

_JOBS = ("retrain", "check_live_test", "monitor", "export", "clean")


def deployments(settings: Settings) -> list[RunnerDeployment]:
    """Each is named after the registered model. One that is due while it still runs is skipped."""
    found, zone = [], settings.schedule.timezone
    one_at_a_time = ConcurrencyLimitConfig(
        limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
    )
    for job in _JOBS:
        if job == "export" and settings.export is None:
            continue
        cron, flow = getattr(settings.schedule, job), getattr(scheduled, job)
        try:
            schedules: list[Any] = [Cron(cron, timezone=zone)] if cron else []
        except ValueError:
            raise InputError(
                f"[schedule] {job}: '{cron}' is no cron line, as '0 3 * * *' is."
            ) from None
        found.append(
            flow.to_deployment(
                settings.registered_name,
                schedules=schedules,
                concurrency_limit=one_at_a_time,
                entrypoint_type=EntrypointType.MODULE_PATH,  # A file's path would be relative.
            )
        )
        log.info("%s: %s", job, f"{cron} ({zone})" if cron else "only when started by hand")
    return found


def run_on_schedule(settings: Settings) -> None:
    """Until it is stopped, which pauses the schedules, so that no runs pile up meanwhile."""
    remember_whom_to_tell(settings)
    close_leftovers()
    # Prefect's runners share a folder in /tmp, in which only the user who made it can write.
    (scratch := Project().create() / "scratch").mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    serve(*deployments(settings), print_starting_message=False)
