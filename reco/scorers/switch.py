"""Scores from one of two scorers, by how much is known."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Bools, Floats, Ints
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.scorers.blend import no_opinions, standardised


@dataclass(frozen=True, eq=False)
class Switch(Scorer):
    """`warm` where both the asker and the item are known well enough, else `cold`, as z-scores."""

    warm: Scorer
    cold: Scorer
    min_user_likes: int
    cold_items: Ints

    def score(self, queries: Queries) -> Scores:
        known = self._known(queries)
        warm_rows, cold_rows = np.flatnonzero(known), np.flatnonzero(~known)
        scores = no_opinions(queries)
        scores[cold_rows] = standardised(self.cold, queries.take(cold_rows))
        regulars = queries.take(warm_rows)
        mixed = standardised(self.warm, regulars)
        if len(self.cold_items):
            mixed[:, self.cold_items] = standardised(self.cold, regulars)[:, self.cold_items]
        scores[warm_rows] = mixed
        return scores

    @property
    def predicts_ratings(self) -> bool:
        return self.warm.predicts_ratings or self.cold.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Switches likewise, unless only one side predicts ratings."""
        able = [part for part in (self.warm, self.cold) if part.predicts_ratings]
        ratings = [part.predict(queries, rows, items) for part in able]
        known = self._known(queries)[rows] & (items >= 0) & ~np.isin(items, self.cold_items)
        return np.where(known, ratings[0], ratings[-1])

    def _known(self, queries: Queries) -> Bools:
        return np.diff(queries.histories.strengths.indptr) >= self.min_user_likes
