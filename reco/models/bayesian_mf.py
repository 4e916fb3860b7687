from typing import Annotated, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from scipy.sparse import hstack

from reco.arrays import (
    Floats,
    Sparse,
    as_sparse,
    parts_of,
    per_cell,
    present,
    row_block,
    transposed,
    unit_rows,
)
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data import likeness
from reco.data.dataset import Dataset
from reco.executor import map_blocks
from reco.kernels.gibbs import draw_effects, draw_rows, gather_evidence, squared_errors
from reco.models.baseline import RatingModel
from reco.models.descent import mean_of, spread_of
from reco.models.sizes import Size
from reco.scorers.sampled import SampledFactors, standard_ratings, taken_items

# A user's noise starts from everyone's, which counts as this many ratings.
_IMAGINED_RATINGS = 10


class BayesianMf(RatingModel):
    """Biases and factors drawn by Gibbs sampling, so no regularisation has to be chosen.

    A user's prior follows the items they took, and an item's the users who took it and its
    categories (Salakhutdinov and Mnih, 2008; Rendle, 2012). Each user has a noise of their own, so
    erratic raters count less (Lakshminarayanan et al., 2011).
    """

    kind: Literal["bayesian_mf"] = "bayesian_mf"
    factors: Annotated[Size, Search(7, 31)] = 15
    """The length of each latent vector."""
    iterations: Annotated[PositiveInt, Search(100, 600)] = 150
    """Sweeps of the Gibbs sampler."""
    draws: Annotated[PositiveInt, Search(30, 100)] = 40
    """How many are kept, from the last three quarters of the iterations."""
    seed: NonNegativeInt = 0
    """Of the sampler's draws."""

    def seconds(self, data: Dataset) -> float:
        return self.iterations * len(data) / 2e6

    def bytes_needed(self, data: Dataset) -> float:
        """Each row's evidence is a square matrix, and each kept draw holds the items' vectors."""
        size, rows = self.factors + 1, len(data.users) + len(data.items)
        draws = min(self.draws, self.iterations) * size * len(data.items)
        return super().bytes_needed(data) + 4.0 * rows * size**2 + 28.0 * draws

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        histories, rng = data.histories, np.random.default_rng(self.seed)
        rated = histories.only_rated()
        mean, spread = mean_of(rated), spread_of(rated)
        ratings, taken = standard_ratings(histories, mean, spread), taken_items(histories)
        audiences = unit_rows(transposed(present(taken)))
        described = likeness.by_attributes(data.item_attributes)
        about_items = audiences if described is None else as_sparse(hstack([audiences, described]))
        users = _Side(ratings, taken, self.factors + 1, rng)
        items = _Side(transposed(ratings), about_items, self.factors + 1, rng)

        kept = np.linspace(self.iterations - 1, self.iterations // 4, self.draws).astype(int)
        counts, noise, draws = np.diff(ratings.indptr), 2.0, []
        by_user = np.full(len(counts), noise, np.float32)
        for iteration in range(self.iterations):
            users.draw(items.rows, per_cell(ratings, by_user))
            items.draw(users.rows, by_user[items.ratings.indices])
            errors = squared_errors(parts_of(ratings), users.rows, items.rows)
            by_user = _precision(
                rng, counts + _IMAGINED_RATINGS, errors + _IMAGINED_RATINGS / noise
            )
            noise = float(by_user[counts > 0].mean()) if ratings.nnz else noise
            if iteration in kept:
                of_users = users.effects.copy(), users.centre, users.precisions
                draws.append((items.likeliest(), items.rows.copy(), *of_users, noise))

        # Predicting with each item's mean, in place of its draw, takes far fewer draws.
        vectors, *arrays = (np.array(column, np.float32) for column in zip(*draws, strict=True))
        vectors *= spread / len(draws)
        offsets = mean + vectors[:, :, -1].sum(axis=0)
        vectors[:, :, -1] = spread / len(draws)
        vectors = np.hstack(list(vectors))
        rows, effects, centres, precisions, noises = arrays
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
        self.ratings, self._features, self._rng = ratings, features, rng
        self._by_feature = transposed(features)
        self._active, self._used = (np.diff(m.indptr) > 0 for m in (ratings, self._by_feature))
        self.rows = 0.1 * self._normals(ratings.shape[0], size)
        self.effects = np.zeros((features.shape[1], size), np.float32)
        self.centre, self._usual_effect = np.zeros((2, size), np.float32)
        self.precisions, self._ridges = np.full((2, size), 20, np.float32)
        self._evidence = np.empty((*self.rows.shape, size), np.float32), np.empty_like(self.rows)
        self._means = self.rows

    def draw(self, others: Floats, noises: Floats) -> None:
        """`noises` holds each rating's precision."""
        grams, targets = self._evidence

        def gather(rows: slice) -> None:
            own = noises[self.ratings.indptr[rows.start] :]  # A block counts its cells from 0.
            gather_evidence(row_block(self.ratings, rows), own, others, grams[rows], targets[rows])

        map_blocks(gather, len(grams), 16_384)
        prior, normals = (self._usual_effect, self._ridges), self._normals(*self.effects.shape)
        draw_effects(
            parts_of(self._by_feature), self._evidence, self.rows, self.effects, prior, normals
        )
        explained = self._features @ self.effects
        self._means = explained + self.centre
        self.rows = self._solve(self._normals(*self.rows.shape) * self._active[:, None])
        own = (self.rows - explained)[self._active]
        self.centre, self.precisions = self._prior(own, self.precisions)
        self._usual_effect, self._ridges = self._prior(self.effects[self._used], self._ridges)

    def likeliest(self) -> Floats:
        return self._solve(np.zeros_like(self.rows))

    def _solve(self, normals: Floats) -> Floats:
        return draw_rows(self._evidence, self._means, self.precisions, normals)

    def _prior(self, values: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Per column, a draw of the mean and the precision of the values."""
        count, normals = len(values) + 1, self._normals(1, len(precisions))[0]
        mean = values.sum(axis=0) / count + normals / np.sqrt(count * precisions)
        squares = ((values - mean) ** 2).sum(axis=0) + mean**2
        return mean, _precision(self._rng, count + 2, squares + 0.2)

    def _normals(self, rows: int, columns: int) -> Floats:
        return self._rng.standard_normal((rows, columns), np.float32)


def _precision(rng: np.random.Generator, count: "Floats | int", squares: Floats) -> Floats:
    """A draw of the precision of so many values with this sum of squares."""
    return np.asarray(rng.gamma(count / 2, 2 / squares), np.float32)
