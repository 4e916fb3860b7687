"""Scores from the stored users who are most like the asker."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reco.arrays import Floats, Ints, Sparse, parts_of, row_norms, sparse_where
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.kernels.products import nearest
from reco.scorers.biases import Biases
from reco.scorers.products import damped_mean, multiply, present


@dataclass(frozen=True, eq=False)
class Neighbours(Scorer):
    """score(i) = sum over the nearest users v of similarity(v) * strengths[v, i]."""

    strengths: Sparse
    strengths_by_item: Sparse
    count: int
    shrinkage: float
    biases: Biases | None = None
    residuals: "Sparse | None" = None
    """Users by items: each stored rating less what the biases expect."""

    def score(self, queries: Queries) -> Scores:
        return multiply(self._similarities(queries), self.strengths)

    @property
    def predicts_ratings(self) -> bool:
        return self.biases is not None

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The biases, plus the weighted mean of how far the neighbours strayed on the item."""
        assert self.biases is not None
        assert self.residuals is not None
        similar = self._similarities(queries)
        sums, weights = multiply(similar, self.residuals), multiply(similar, self._rated)
        return self.biases.predict(queries, rows, items) + damped_mean(sums, weights, rows, items)

    def _similarities(self, queries: Queries) -> Sparse:
        """Queries by users: the shrunk cosine with each of the nearest users."""
        asked = queries.histories.strengths
        norms, nobody = row_norms(asked), np.full(len(queries), -1, np.int32)
        count = min(self.count, len(self._norms))
        matrices = parts_of(asked), parts_of(self.strengths_by_item)
        users, cosines = nearest(*matrices, norms, self._norms, self.shrinkage, nobody, count + 1)
        # A stored user finds their own history, which has nothing to teach them. It is known by
        # its content, so that a visitor with the same history gets the same list.
        own = norms[:, None]
        same = np.isclose(self._norms[users], own, rtol=1e-5) & np.isclose(
            cosines * (own**2 + self.shrinkage), own**2, rtol=1e-5
        )
        same[:, -1] = True
        keep = users >= 0
        keep[np.arange(len(users)), same.argmax(axis=1)] = False
        return sparse_where(keep, users, cosines, len(self._norms))

    @cached_property
    def _norms(self) -> Floats:
        return row_norms(self.strengths)

    @cached_property
    def _rated(self) -> Sparse:
        assert self.residuals is not None
        return present(self.residuals)
