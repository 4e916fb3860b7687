"""Another scorer's scores, moved by the occasion of the request."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from reco.arrays import Bools, Floats, Ints, Sparse, as_sparse
from reco.core.reasons import FEWEST_PEOPLE, Shares, completed
from reco.core.scorer import NO_OPINION, Scorer, Scores, as_dense
from reco.core.standard import explain_standardised, standardised
from reco.data.queries import Queries
from reco.scorers.traits import Traits

PARTS_OF_DAY = np.repeat(["night", "morning", "afternoon", "evening"], 6)
SEASONS = np.roll(np.repeat(["Dec to Feb", "Mar to May", "Jun to Aug", "Sep to Nov"], 3), -1)


@dataclass(frozen=True, eq=False)
class Occasions(Scorer):
    """score(i) = z(base)(i) + the sum, over the occasion's traits, of how much each lifts i.

    A predicted rating is the base's, plus how each trait moves the item's and the user's ratings.
    """

    base: Scorer
    traits: Traits
    likes: Sparse
    """Traits by items: how many people liked the item on such an occasion."""
    weight: float
    smoothing: float
    rating_offset: float
    trait_shifts: Floats
    item_shifts: Sparse
    user_shifts: Sparse
    """Traits by stored users."""

    def score(self, queries: Queries) -> Scores:
        scores = standardised(self.base, queries)
        traits = self._traits(queries)
        met = np.unique(traits.indices)
        lifts = traits[:, met] @ self._lifts(met)
        return np.where((scores == NO_OPINION) & (lifts > 0), lifts, scores + lifts)

    def similar(self, queries: Queries) -> Scores:
        return self.base.similar(queries)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        traits = self._traits(query).indices
        told = self.likes[traits][:, items].toarray() >= FEWEST_PEOPLE
        lifts = (self._lifts(traits)[:, items] * told).T
        lifted = Shares("context", list(self.traits.names.take(traits)), lifts)
        shares = [*explain_standardised(self.base, query, items), lifted]
        return completed(shares, as_dense(self.score(query))[0, items])

    def knows(self, queries: Queries) -> Bools:
        return self.base.knows(queries)

    @property
    def predicts_ratings(self) -> bool:
        return self.base.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        traits = self._traits(queries)[rows].tocoo()
        shifts = self.trait_shifts[traits.col]
        if traits.nnz:
            shifts = shifts + self.item_shifts[traits.col, items[traits.row]]
        if traits.nnz and queries.users is not None:
            users = queries.users[rows[traits.row]]
            shifts = shifts + self.user_shifts[traits.col, users] * (users >= 0)
        moved = self.rating_offset + np.bincount(traits.row, shifts, len(rows))
        return self.base.predict(queries, rows, items) + moved

    def _lifts(self, traits: Ints) -> Floats:
        likes = self.likes[traits].toarray()
        expected = likes.sum(axis=1, keepdims=True) * self._overall
        return np.asarray(
            self.weight * np.log((likes + self.smoothing) / (expected + self.smoothing))
        )

    @cached_property
    def _overall(self) -> Floats:
        likes: Floats = self.likes.sum(axis=0)
        return np.asarray(likes / (likes.sum() or 1), np.float32)

    def _traits(self, queries: Queries) -> Sparse:
        if queries.context is None:
            return as_sparse(csr_array((len(queries), len(self.traits.names))))
        return self.traits.matrix(with_calendar(queries.context))


def with_calendar(context: pd.DataFrame) -> pd.DataFrame:
    """With the `hour`, `weekday` and `season` of its `timestamp`, in UTC."""
    if "timestamp" not in context:
        return context
    when = pd.DatetimeIndex(context["timestamp"])
    calendar: dict[str, Any] = {
        "hour": PARTS_OF_DAY[when.hour],
        "weekday": when.day_name(),
        "season": SEASONS[when.month - 1],
    }
    missing = {name: values for name, values in calendar.items() if name not in context}
    return context.drop(columns="timestamp").assign(**missing)
