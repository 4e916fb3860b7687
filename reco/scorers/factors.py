"""Scores and ratings as dot products of latent factors, the asker's found by least squares."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reco.arrays import (
    Floats,
    Ints,
    Sparse,
    padded,
    parts_of,
    present,
    sparse_where,
    with_values,
)
from reco.core.reasons import Shares
from reco.core.scorer import Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.executor import map_blocks, one_blas_thread
from reco.kernels.factors import Ridges, solve_rows
from reco.kernels.shortlists import TILE, best_of_dots
from reco.scorers.latent import Latent, LatentRatings

# A ridge is that of a history this much longer, so that a few ratings decide little.
_IMAGINED_RATINGS = 10


@dataclass(frozen=True, eq=False)
class LeastSquares(Latent):
    """x solves (ridge I + Z'WZ) x = Z't, so a score is a sum over the history's items."""

    @abstractmethod
    def system(self, histories: Histories) -> tuple[Sparse, Floats, Ridges]:
        """The weights W as rows by items, a target t for each of their cells, and the ridges."""

    def solve(self, histories: Histories) -> Floats:
        weights, targets, ridges = self.system(histories)
        size = self.item_vectors.shape[1]
        vectors = np.zeros((len(histories), self._padded.shape[1]), np.float32)
        base, slope = padded(np.stack([ridges.base, ridges.slope]))
        ridges = ridges._replace(base=base, slope=slope)
        solve_rows(parts_of(weights), targets, ridges, self._padded, vectors, 2 * size)
        return np.ascontiguousarray(vectors[:, :size])

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        weights, targets, (base, slope, scales) = self.system(query.histories)
        taken = self.item_vectors[weights.indices].astype(np.float64)
        gram = np.diag(base + scales[0] * slope) + (taken.T * weights.data) @ taken
        amounts = self.item_vectors[items] @ np.linalg.solve(gram, taken.T * targets)
        return [Shares("item", weights.indices, amounts)]

    @cached_property
    def _padded(self) -> Floats:
        return padded(self.item_vectors)


@dataclass(frozen=True, eq=False)
class Factors(LeastSquares):
    """The user step of implicit ALS. Whitened item vectors hold its Gram matrix and its ridge."""

    confidence: float
    ridge_per_like: "Floats | None" = None
    """What each like adds to the ridge, by factor."""

    @classmethod
    def of(
        cls,
        item_factors: Floats,
        ridge: float,
        confidence: float,
        data: Dataset,
        per_like: float = 0,
    ) -> Self:
        with one_blas_thread():  # Or the last digits would depend on the machine's threads.
            eigenvalues, axes = np.linalg.eigh(gram_of(item_factors))
            scales = 1 / (np.maximum(eigenvalues, 0) + ridge)
            whitening = (axes * np.sqrt(scales)).astype(np.float32)
            vectors = item_factors.astype(np.float32, copy=False) @ whitening
        slope = (per_like * scales).astype(np.float32) if per_like else None
        return cls(vectors, vectors[:0], "", confidence, slope).remembering(data)

    def system(self, histories: Histories) -> tuple[Sparse, Floats, Ridges]:
        likes, ones = histories.strengths, np.ones(self.item_vectors.shape[1], np.float32)
        weights, targets = confidences(likes, self.confidence)
        slope = 0 * ones if self.ridge_per_like is None else self.ridge_per_like
        return weights, targets, Ridges(ones, slope, np.diff(likes.indptr).astype(np.float32))

    def shortlist(self, queries: Queries) -> Scores:
        best = best_of_dots(self.profiles(queries), *self._tiles, *queries.limits, queries.length)
        return sparse_where(best[0] >= 0, *best, len(self.item_vectors))

    @cached_property
    def _tiles(self) -> tuple[Floats, Ints, Ints, Floats]:
        lengths = np.linalg.norm(self.item_vectors, axis=1)
        order = np.argsort(-lengths, kind="stable").astype(np.int32)
        vectors = np.pad(self.item_vectors[order], [(0, -len(order) % TILE), (0, 0)])
        tiles = vectors.reshape(-1, TILE, vectors.shape[1]).transpose(0, 2, 1).copy()
        return tiles, order, np.argsort(order).astype(np.int32), lengths[order[::TILE]]


@dataclass(frozen=True, eq=False)
class RatingVectors(LatentRatings):
    """r(u, i) = offset(i) + x . z(i), where z ends in a one, so that x ends in the user's bias."""

    offsets: Floats

    def score(self, queries: Queries) -> Floats:
        return super().score(queries) + self.offsets

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        users = self._profiles_in_blocks(queries, 2048)

        def dot(pairs: slice) -> Floats:
            x, z = users[rows[pairs]], self.item_vectors[items[pairs]]
            return np.where(x.any(axis=1) & z[:, :-1].any(axis=1), (x * z).sum(axis=1), np.nan)

        return np.asarray(self.offsets[items] + np.concatenate(map_blocks(dot, len(rows), 2**16)))


@dataclass(frozen=True, eq=False)
class RatingFactors(RatingVectors, LeastSquares):
    regularization: float
    """Per rating, as gradient descent applies it."""

    def system(self, histories: Histories) -> tuple[Sparse, Floats, Ridges]:
        rated, ones = histories.rated, np.ones(self.item_vectors.shape[1], np.float32)
        scales = self.regularization * (np.diff(rated.indptr) + _IMAGINED_RATINGS)
        ridges = Ridges(0 * ones, ones, scales.astype(np.float32))
        return present(rated), rated.data - self.offsets[rated.indices], ridges

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        usual = np.median(self.offsets)
        rated = Shares.single("rated", self.offsets[items] - usual)
        other = Shares.single("other", np.full(len(items), usual))
        return [*super().explain(query, items), rated, other]


def gram_of(vectors: Floats) -> Floats:
    parts = map_blocks(lambda rows: vectors[rows].T @ vectors[rows], len(vectors), 8192)
    return np.asarray(np.sum(parts, axis=0, dtype=np.float64))


def confidences(likes: Sparse, confidence: float) -> tuple[Sparse, Floats]:
    """Each like's weight above that of its absence, and its target. A faded one aims lower."""
    weights = with_values(likes, confidence * likes.data)
    return weights, np.minimum(likes.data, 1) + weights.data
