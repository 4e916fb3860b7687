"""A simulated A/B test: walking a held-out log as if each model had been live."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from reco.arrays import Ints
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.splits import Holdout
from reco.evaluation.evaluate import hits_in
from reco.experiments.analysis import AbResult, compare_arms
from reco.experiments.assignment import assign
from reco.experiments.comparison import Look, paired
from reco.recommender.recommender import Recommender

_MOST_VISITS = 20  # Each visit is scored from the whole history, so all would cost its square.
_VISITS_AT_ONCE, _MOST_REPLAYED = 4096, 50_000


class _Visits(NamedTuple):
    """Each visit's user, first event and end, in the order of the events."""

    users: Ints
    firsts: Ints
    stops: Ints


def replay_test(arms: dict[str, Recommender], holdout: Holdout, k: int) -> AbResult:
    """`arms` holds the control, then the treatment. Neither may have trained on the future."""
    visits = _visits(holdout.future.events)
    holdout = holdout.of_at_most(len(np.unique(visits.users[:_MOST_REPLAYED])))
    control, treatment = (replay(model, holdout, k) for model in arms.values())
    treated = assign(control.index, salt=holdout.future.fingerprint) == 1
    halves = control[~treated], treatment[treated]
    result = compare_arms("replay", dict(zip(arms, halves, strict=True)))
    return result.model_copy(update={"paired": paired(control, treatment, Look())})


def replay(model: Recommender, holdout: Holdout, k: int) -> pd.DataFrame:
    """Each visiting user's clicks as `total`, and impressions as `per`.

    Each visit shows k items from the history so far. A click is a shown item that the user went
    on to like in that visit.
    """
    past, future = holdout.past.events, holdout.future.events
    log = past.followed_by(future)
    users, firsts, stops = _visits(future)
    stored = model.users.find(holdout.future.users.ids)
    indices = model.items.find(holdout.future.items.ids)

    def seen_by_model(stretches: Histories) -> Histories:
        return stretches.recoded(indices, len(model.items)).merged()

    clicks, impressions = np.zeros((2, len(users)), np.int64)
    for start in range(0, len(users), _VISITS_AT_ONCE):
        now = slice(start, start + _VISITS_AT_ONCE)
        so_far = log.stretches(log.starts[users[now]], past.starts[users[now] + 1] + firsts[now])
        queries = Queries(
            seen_by_model(so_far),
            holdout.past.repeats,
            users=stored[users[now]],
            context=holdout.future.occasions(firsts[now]),
        )
        shown = model.rank(queries, k).items
        taken = seen_by_model(future.stretches(firsts[now], stops[now]))
        clicks[now], impressions[now] = hits_in(shown, taken).sum(axis=1), (shown >= 0).sum(axis=1)
    by_visit = pd.DataFrame({"total": clicks, "per": impressions})
    return by_visit.groupby(holdout.future.users.ids.take(users), sort=False).sum()


def _visits(events: Histories) -> _Visits:
    rows = events.rows
    firsts = np.flatnonzero(events.visit_begins)
    users, stops = rows[firsts], np.append(firsts[1:], len(rows))[: len(firsts)]
    early = np.arange(len(users)) - np.searchsorted(users, users) < _MOST_VISITS
    return _Visits(users[early], firsts[early], stops[early])
