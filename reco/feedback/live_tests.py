"""The live tests in the store. One registered model runs one at a time."""

from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from reco.data.dataset import microseconds
from reco.errors import InputError
from reco.experiments.plan import Plan
from reco.feedback import tables
from reco.feedback.store import EventStore, now, raise_revision

_tests = tables.experiments.c


class LiveTest(NamedTuple):
    plan: Plan
    stopped: int | None
    outcome: str | None
    """Why it was stopped."""


def begin(store: EventStore, model: str, plan: Plan) -> None:
    row = {"id": plan.id, "started": microseconds(plan.started), "plan": plan.model_dump_json()}
    try:
        with store.engine.begin() as connection:
            raise_revision(connection)
            connection.execute(
                tables.experiments.insert(), row | {"model": model, "running": model}
            )
    except IntegrityError:
        raise InputError(
            "A test is running already. See `reco ab status`, or `reco ab stop`."
        ) from None


def end(store: EventStore, plan: Plan, outcome: str) -> None:
    ended = update(tables.experiments).values(running=None, stopped=now(), outcome=outcome)
    with store.engine.begin() as connection:
        raise_revision(connection)
        connection.execute(ended.where(_tests.id == plan.id, _tests.stopped.is_(None)))


def latest_first(store: EventStore, model: str) -> list[LiveTest]:
    query = select(_tests.plan, _tests.stopped, _tests.outcome).where(_tests.model == model)
    with store.engine.connect() as connection:
        rows = connection.execute(query.order_by(_tests.running.is_(None), _tests.started.desc()))
        return [LiveTest(Plan.model_validate_json(plan), *rest) for plan, *rest in rows]
