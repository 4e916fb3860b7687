"""Scores as dot products of latent vectors, with the asker's vector solved from their history."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints, Sparse, parts_of, present, unit_vectors, with_values
from reco.core.reasons import Shares
from reco.core.scorer import NO_OPINION, Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.executor import map_blocks
from reco.kernels.factors import fold_in

# A ridge is that of a history this much longer, so that a few ratings decide little.
_IMAGINED_RATINGS = 10


@dataclass(frozen=True, eq=False)
class Latent(Scorer):
    """A vector per item, and a way from a history to the asker's vector."""

    item_vectors: Floats
    user_vectors: Floats
    """What `solve` gives for each history in the dataset named by `fingerprint`."""
    fingerprint: str

    @abstractmethod
    def solve(self, histories: Histories) -> Floats: ...

    def remembering(self, data: Dataset) -> Self:
        blocks = map_blocks(
            lambda rows: self.solve(data.histories.block(rows)), len(data.users), 2048
        )
        return replace(self, user_vectors=np.concatenate(blocks), fingerprint=data.fingerprint)

    def profiles(self, queries: Queries) -> Floats:
        if queries.users is None or queries.fingerprint != self.fingerprint:
            return self.solve(queries.histories)
        vectors = np.zeros((len(queries), self.item_vectors.shape[1]), np.float32)
        vectors[queries.users >= 0] = self.user_vectors[queries.users[queries.users >= 0]]
        return vectors

    def score(self, queries: Queries) -> Floats:
        vectors = self.profiles(queries)
        scores = vectors @ self._by_factor
        scores[~vectors.any(axis=1)] = NO_OPINION
        return scores

    @cached_property
    def _by_factor(self) -> Floats:
        """BLAS multiplies by this layout a fifth faster."""
        return np.ascontiguousarray(self.item_vectors.T)


@dataclass(frozen=True, eq=False)
class LeastSquares(Latent):
    """x solves (ridge I + Z'WZ) x = Z't, so a score is a sum over the history's items."""

    @abstractmethod
    def system(self, histories: Histories) -> tuple[Sparse, Floats, Floats]:
        """The weights W as rows by items, a target t for each of their cells, and the ridges."""

    def solve(self, histories: Histories) -> Floats:
        weights, targets, ridges = self.system(histories)
        return fold_in(parts_of(weights), targets, ridges, self.item_vectors)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        weights, targets, ridges = self.system(query.histories)
        taken = self.item_vectors[weights.indices].astype(np.float64)
        gram = ridges[0] * np.eye(taken.shape[1]) + (taken.T * weights.data) @ taken
        amounts = self.item_vectors[items] @ np.linalg.solve(gram, taken.T * targets)
        return [Shares("item", weights.indices, amounts)]


@dataclass(frozen=True, eq=False)
class Factors(LeastSquares):
    """The user step of implicit ALS. Whitened item vectors hold its Gram matrix and its ridge."""

    confidence: float

    @classmethod
    def of(
        cls, item_factors: Floats, regularization: float, confidence: float, data: Dataset
    ) -> Self:
        factors = item_factors.astype(np.float64)
        spreads, axes = np.linalg.eigh(factors.T @ factors)
        whitened = factors @ (axes / np.sqrt(np.maximum(spreads, 0) + regularization))
        vectors = np.ascontiguousarray(whitened, np.float32)
        return cls(vectors, vectors[:0], "", confidence).remembering(data)

    def system(self, histories: Histories) -> tuple[Sparse, Floats, Floats]:
        weights = with_values(histories.strengths, self.confidence * histories.strengths.data)
        return (
            weights,
            np.minimum(histories.strengths.data, 1) + weights.data,
            np.ones(len(histories), np.float32),
        )


@dataclass(frozen=True, eq=False)
class RatingVectors(Latent):
    """r(u, i) = offset(i) + x . z(i), where z ends in a one, so that x ends in the user's bias."""

    offsets: Floats

    def score(self, queries: Queries) -> Floats:
        return super().score(queries) + self.offsets

    def similar(self, queries: Queries) -> Scores:
        return cosines(self.item_vectors[:, :-1], queries)

    @property
    def predicts_ratings(self) -> bool:
        return True

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        def solve(block: slice) -> Floats:
            return self.profiles(queries.block(block))

        users = np.concatenate(map_blocks(solve, len(queries), 2048))

        def dot(pairs: slice) -> Floats:
            x, z = users[rows[pairs]], self.item_vectors[items[pairs]]
            return np.where(x.any(axis=1) & z[:, :-1].any(axis=1), (x * z).sum(axis=1), np.nan)

        return np.asarray(self.offsets[items] + np.concatenate(map_blocks(dot, len(rows), 2**16)))


@dataclass(frozen=True, eq=False)
class RatingFactors(RatingVectors, LeastSquares):
    regularization: float
    """Per rating, as gradient descent applies it."""

    def system(self, histories: Histories) -> tuple[Sparse, Floats, Floats]:
        rated = histories.rated
        ridges = self.regularization * (np.diff(rated.indptr) + _IMAGINED_RATINGS)
        return present(rated), rated.data - self.offsets[rated.indices], ridges.astype(np.float32)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        usual = np.median(self.offsets)
        rated = Shares.single("rated", self.offsets[items] - usual)
        return [
            *super().explain(query, items),
            rated,
            Shares.single("other", np.full(len(items), usual)),
        ]


def cosines(item_vectors: Floats, queries: Queries) -> Floats:
    """Between the one item of each history and all items."""
    directions = unit_vectors(item_vectors)
    scores = directions[queries.histories.items] @ directions.T
    return np.where(scores == 0, NO_OPINION, scores)
