"""Scores as dot products of latent vectors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reco.arrays import Floats, Sparse, parts_of
from reco.core.scorer import NO_OPINION, Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.queries import Queries
from reco.executor import map_blocks
from reco.kernels.factors import fold_in


@dataclass(frozen=True, eq=False)
class Factors(Scorer):
    """score(i) = x . z(i), where x solves the user step of implicit ALS for the history."""

    item_vectors: Floats
    """Whitened, which folds the Gram matrix and the regularisation into them."""
    confidence: float
    user_vectors: Floats
    """What the user step gives for each history in the dataset named by `fingerprint`."""
    fingerprint: str

    @classmethod
    def of(
        cls, item_factors: Floats, regularization: float, confidence: float, data: Dataset
    ) -> Self:
        factors = item_factors.astype(np.float64)
        spreads, axes = np.linalg.eigh(factors.T @ factors)
        whitened = factors @ (axes / np.sqrt(np.maximum(spreads, 0) + regularization))
        item_vectors = np.ascontiguousarray(whitened, np.float32)

        def solve(users: slice) -> Floats:
            return _solve(data.histories.block(users).strengths, item_vectors, confidence)

        user_vectors = np.concatenate(map_blocks(solve, len(data.users), 2048))
        return cls(item_vectors, confidence, user_vectors, data.fingerprint)

    def score(self, queries: Queries) -> Scores:
        if queries.users is not None and queries.fingerprint == self.fingerprint:
            vectors = self.user_vectors[queries.users]
            vectors[queries.users < 0] = 0
        else:
            vectors = _solve(queries.histories.strengths, self.item_vectors, self.confidence)
        scores = vectors @ self._by_factor
        scores[~vectors.any(axis=1)] = NO_OPINION
        return scores

    @cached_property
    def _by_factor(self) -> Floats:
        """BLAS multiplies by this layout a fifth faster."""
        return np.ascontiguousarray(self.item_vectors.T)


def _solve(strengths: Sparse, item_vectors: Floats, confidence: float) -> Floats:
    return fold_in(parts_of(strengths), item_vectors, confidence)
