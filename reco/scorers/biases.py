"""The plain part of a rating: the mean, plus how the item and the user lean."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints, Sparse
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries

_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Biases(Scorer):
    """b(u, i) = mean + b(i) + b(u), with b(u) taken from the asker's history (Koren, 2010)."""

    mean: float
    item_biases: Floats
    damping: float
    """Each bias is a mean with this many imagined ratings at zero."""

    @classmethod
    def of(cls, data: Dataset, damping: float = 5.0) -> Self | None:
        """By alternating damped means. None for data without ratings."""
        has_rating = ~np.isnan(data.histories.ratings)
        if not has_rating.any():
            return None
        rated = data.histories.where(has_rating)
        mean = float(rated.ratings.mean(dtype=np.float64))
        biases = cls(mean, np.zeros(len(data.items), np.float32), damping)
        for _ in range(_ROUNDS):
            left = rated.ratings - mean - biases._user_biases(rated)[rated.rows]
            biases = cls(mean, damped_means(rated.items, left, len(data.items), damping), damping)
        return biases

    def score(self, queries: Queries) -> Scores:
        return self.mean + self._user_biases(queries.histories)[:, None] + self.item_biases

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        rated = Shares.single("rated", self.item_biases[items])
        return completed([rated], self.predict(query, np.zeros_like(items), items))

    @property
    def predicts_ratings(self) -> bool:
        return True

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        item_biases = np.where(items >= 0, self.item_biases[items], np.float32(0))
        return np.asarray(self.mean + self._user_biases(queries.histories)[rows] + item_biases)

    def residuals(self, histories: Histories) -> Sparse:
        """Rows by items: each rating less what the biases expect."""
        expected = self.predict(Queries(histories), histories.rows, histories.items)
        return histories.matrix(histories.ratings - expected, ~np.isnan(histories.ratings))

    def _user_biases(self, histories: Histories) -> Floats:
        rated = ~np.isnan(histories.ratings)
        left = histories.ratings - self.mean - self.item_biases[histories.items]
        return damped_means(histories.rows[rated], left[rated], len(histories), self.damping)


def damped_means(groups: Ints, values: Floats, count: int, damping: float) -> Floats:
    sizes = np.maximum(np.bincount(groups, minlength=count) + damping, 1e-9)
    return np.asarray(np.bincount(groups, values, count) / sizes, np.float32)
