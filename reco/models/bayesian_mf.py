from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from scipy.sparse import hstack

from reco.arrays import Floats, Sparse, as_sparse, parts_of, present, transposed, unit_rows
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.data import likeness
from reco.data.dataset import Dataset
from reco.executor import map_blocks
from reco.kernels.gibbs import draw_effects, draw_rows, squared_error
from reco.models.baseline import RatingModel
from reco.models.descent import Size, spread_of
from reco.scorers.sampled import SampledFactors, standard_ratings, taken_items
from reco.scorers.similarity import block_of


class BayesianMf(RatingModel):
    """Biases and factors drawn by Gibbs sampling, so no regularisation has to be chosen.

    A user's prior follows the items they took, and an item's the users who took it and its
    categories (Salakhutdinov and Mnih, 2008; Simm et al., 2017).
    """

    kind: Literal["bayesian_mf"] = "bayesian_mf"
    factors: Size = 15
    iterations: PositiveInt = 200
    draws: PositiveInt = 40
    """How many are kept, from the last three quarters of the iterations."""
    seed: NonNegativeInt = 0

    def seconds(self, data: Dataset) -> float:
        return self.iterations * len(data) / 2e6

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        histories, rng = data.histories, np.random.default_rng(self.seed)
        rated = histories.only_rated()
        mean, spread = float(rated.ratings.mean()) if len(rated.items) else 0.0, spread_of(rated)
        ratings, taken = standard_ratings(histories, mean, spread), taken_items(histories)
        audiences = unit_rows(transposed(present(taken)))
        described = likeness.by_attributes(data.item_attributes)
        about_items = audiences if described is None else as_sparse(hstack([audiences, described]))
        users = _Side(ratings, taken, self.factors + 1, rng)
        items = _Side(transposed(ratings), about_items, self.factors + 1, rng)

        kept = np.linspace(self.iterations - 1, self.iterations // 4, self.draws).astype(int)
        noise, draws = 2.0, []
        for iteration in range(self.iterations):
            users.draw(items.rows, noise)
            items.draw(users.rows, noise)
            error = squared_error(parts_of(ratings), users.rows, items.rows)
            noise = float(_precision(rng, ratings.nnz, error))
            if iteration in kept:
                draws.append(
                    (items.rows, users.effects.copy(), users.centre, users.precisions, noise)
                )

        rows, effects, centres, precisions, noises = (
            np.array(column, np.float32) for column in zip(*draws, strict=True)
        )
        vectors = rows * np.float32(spread / len(rows))
        offsets = mean + vectors[:, :, -1].sum(axis=0)
        vectors[:, :, -1] = spread / len(rows)
        vectors = np.hstack(list(vectors))
        return SampledFactors(
            vectors,
            vectors[:0],
            "",
            offsets,
            rows,
            effects,
            centres,
            precisions,
            noises,
            mean,
            spread,
        )


class _Side:
    """Users or items: row = centre + features @ effects + noise, with learned precisions."""

    def __init__(
        self, ratings: Sparse, features: Sparse, size: int, rng: np.random.Generator
    ) -> None:
        self._ratings, self._features, self._rng = ratings, features, rng
        self._active = np.diff(ratings.indptr) > 0
        self._by_feature = transposed(features[np.flatnonzero(self._active)])
        self.rows = 0.1 * self._normals(ratings.shape[0], size)
        self.effects = np.zeros((features.shape[1], size), np.float32)
        self.centre = np.zeros(size, np.float32)
        self.precisions, self._ridges = np.full((2, size), 20, np.float32)

    def draw(self, others: Floats, noise: float) -> None:
        means = self._features @ self.effects + self.centre
        normals = self._normals(*means.shape) * self._active[:, None]

        def rows(block: slice) -> Floats:
            ratings = block_of(self._ratings, block)
            return draw_rows(ratings, others, means[block], self.precisions, noise, normals[block])

        self.rows = np.concatenate(map_blocks(rows, len(means), 16_384))
        left, rng = (self.rows - means)[self._active], self._rng
        normals = self._normals(*self.effects.shape)
        draw_effects(
            parts_of(self._by_feature), left, self.effects, self.precisions, self._ridges, normals
        )
        shift = left.sum(axis=0) / (len(left) + 1) + self._normals(1, len(self.centre))[
            0
        ] / np.sqrt((len(left) + 1) * self.precisions)
        self.centre = self.centre + shift
        self.precisions = _precision(rng, len(left), ((left - shift) ** 2).sum(axis=0))
        self._ridges = _precision(rng, len(self.effects), (self.effects**2).sum(axis=0))

    def _normals(self, rows: int, columns: int) -> Floats:
        return self._rng.standard_normal((rows, columns), np.float32)


def _precision(rng: np.random.Generator, count: int, squares: Floats | float) -> Floats:
    """Of so many values with this sum of squares, under a weak Gamma prior."""
    return np.asarray(rng.gamma(1 + count / 2, 1 / (0.1 + np.divide(squares, 2))), np.float32)
