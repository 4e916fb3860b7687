"""The plain part of a rating: the mean, plus how the item and the user lean."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints, Sparse, present, row_sums, sparse
from reco.core.fitter import Fitter
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries

DAMPING = 5.0

_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Biases(Scorer):
    """b(u, i) = mean + b(i) + b(u), with b(u) taken from the asker's history (Koren, 2010)."""

    mean: float
    item_biases: Floats
    damping: float
    """Each bias is a mean with this many imagined ratings at zero."""

    @classmethod
    def of(cls, data: Dataset, damping: float = DAMPING) -> Self | None:
        """By alternating damped means. None for data without ratings."""
        rated = data.histories.only_rated()
        if not len(rated.items):
            return None
        mean = float(rated.ratings.mean(dtype=np.float64))
        centred = rated.ratings - np.float32(mean)
        cells = sparse(rated.starts, rated.items, centred, rated.item_count)
        # Sparse products spare each round the gathering that `damped_means` would need.
        ones, everyone = present(cells), np.ones(len(rated), np.float32)
        user_totals, user_sizes = row_sums(cells), _damped(row_sums(ones), damping)
        item_totals, item_sizes = everyone @ cells, _damped(everyone @ ones, damping)
        item_biases = np.zeros(rated.item_count, np.float32)
        for _ in range(_ROUNDS):
            user_biases = (user_totals - ones @ item_biases) / user_sizes
            item_biases = (item_totals - user_biases @ ones) / item_sizes
        return cls(mean, item_biases, damping)

    @classmethod
    def shared(cls, data: Dataset, fitter: Fitter, damping: float = DAMPING) -> Self | None:
        """As `of`, but once for the many models that start from them."""
        return fitter.shared("biases", (data.fingerprint, damping), lambda: cls.of(data, damping))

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
    sizes = _damped(np.bincount(groups, minlength=count), damping)
    return np.asarray(np.bincount(groups, values, count) / sizes, np.float32)


def _damped(sizes: Floats | Ints, damping: float) -> Floats:
    return np.asarray(np.maximum(sizes + damping, 1e-9))
