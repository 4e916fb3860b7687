"""The plain part of a rating: the mean, plus how the item and the user lean."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from reco.arrays import Floats, Ints, Sparse, present, row_sums, sparse
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries

_ROUNDS = 5
_LATEST: "WeakKeyDictionary[Dataset, Biases]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Biases(Scorer):
    """b(u, i) = mean + b(i) + b(u), with b(u) taken from the asker's history (Koren, 2010)."""

    mean: float
    item_biases: Floats
    damping: float
    """Each bias is a mean with this many imagined ratings at zero."""

    @classmethod
    def of(cls, data: Dataset, damping: float = 5.0) -> "Biases | None":
        """By alternating damped means. None for data without ratings."""
        if data not in _LATEST or _LATEST[data].damping != damping:  # Many models start from them.
            if not len((rated := data.histories.only_rated()).items):
                return None
            _LATEST[data] = cls._fitted(rated, damping)
        return _LATEST[data]

    @staticmethod
    def _fitted(rated: Histories, damping: float) -> "Biases":
        mean = float(rated.ratings.mean(dtype=np.float64))
        cells = sparse(
            rated.starts, rated.items, rated.ratings - np.float32(mean), rated.item_count
        )
        ones, item_biases = present(cells), np.zeros(rated.item_count, np.float32)
        totals, sizes = (
            (row_sums(matrix), np.ones(len(rated), np.float32) @ matrix) for matrix in (cells, ones)
        )
        users, items = (np.maximum(size + np.float32(damping), 1e-9) for size in sizes)
        for _ in range(_ROUNDS):
            user_biases = (totals[0] - ones @ item_biases) / users
            item_biases = (totals[1] - user_biases @ ones) / items
        return Biases(mean, item_biases, damping)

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
