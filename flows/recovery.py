"""Closing what earlier jobs in this folder left running when they were cut short."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from reco.data.reading.location import scrubbed
from reco.flows.alerts import tell_of_failure
from reco.ops.jobs import cut_short
from reco.ops.leftovers import close_mlflow_runs
from reco.ops.project import Project
from reco.ops.transient import is_transient, suppress_transient

log = logging.getLogger("reco")

_CAUSE = "Its process was killed, or lost its server."


def close_leftovers() -> None:
    """This also frees a deployment's slot, which would else turn runs away for minutes."""
    with suppress_transient():  # They stay for the next job, and this one may yet retry.
        for job in cut_short(Project()):
            try:
                _close_job(job)
            except Exception as error:  # Such as a dead webhook, which must not stop every job.
                if is_transient(error):
                    raise
                log.warning("An earlier run could not be tidied up: %s", scrubbed(str(error)))


def _close_job(job: str) -> None:
    close_mlflow_runs(Project(), job)
    # It may have reported to another server than today's.
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        outermost = client.read_flow_run(UUID(job))
        for run in _with_subflows(client, outermost):
            _close(client, run)
        if outermost.state and not outermost.state.is_final():
            log.warning("An earlier run was cut short. What it finished is used again.")
            if outermost.deployment_id:
                tell_of_failure(client.read_flow(outermost.flow_id).name, _CAUSE)


def _with_subflows(client: SyncPrefectClient, run: FlowRun) -> Iterator[FlowRun]:
    parent = filters.FlowRunFilterParentFlowRunId(any_=[run.id])
    for child in client.read_flow_runs(
        flow_run_filter=filters.FlowRunFilter(parent_flow_run_id=parent)
    ):
        yield from _with_subflows(client, child)
    yield run


def _close(client: SyncPrefectClient, run: FlowRun) -> None:
    within = filters.FlowRunFilter(id=filters.FlowRunFilterId(any_=[run.id]))
    for task in client.read_task_runs(flow_run_filter=within):
        if task.state and not task.state.is_final():
            client.set_task_run_state(task.id, Crashed(message=_CAUSE), force=True)
    if run.state and not run.state.is_final():
        client.set_flow_run_state(run.id, Crashed(message=_CAUSE), force=True)
