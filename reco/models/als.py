from math import sqrt
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_matrix

from reco.arrays import Bools, Floats
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.errors import InputError
from reco.executor import one_blas_thread, thread_count
from reco.models.sizes import Size, factor_bytes
from reco.scorers.factors import Factors


class Als(Model):
    """Minimises sum of (1 + alpha s) (p - x . y)^2 + regularization (|x|^2 + |y|^2).

    p is 1 for a like and 0 otherwise, and s is its strength over the mean strength (Hu, Koren and
    Volinsky, 2008). The implicit library does the training.
    """

    kind: Literal["als"] = "als"
    factors: Annotated[Size, Search(16, 192)] = 64
    """The length of each latent vector."""
    iterations: PositiveInt = 15
    """How many times the users' vectors and then the items' are solved."""
    regularization: Annotated[PositiveFloat | None, Search(2.0, 500.0, start=40)] = None
    """By default it follows the data's density, so that only patterns above the noise survive."""
    alpha: Annotated[PositiveFloat, Search(0.5, 50.0)] = 5.0
    """How much more a like counts than its absence."""
    seed: NonNegativeInt = 0
    """Of the random starting vectors."""

    def seconds(self, data: Dataset) -> float:
        return len(data) / 2e5

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + factor_bytes(data, self.factors)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        from implicit.cpu.als import AlternatingLeastSquares

        confidence = confidence_per_strength(data, self.alpha)
        weights = csr_matrix(data.strengths, copy=True)
        weights.data = 1 + confidence * weights.data  # implicit does not add the one itself.
        regularization = self.regularization or 0.4 * (1 + self.alpha) * noise_level(data)
        # BLAS threads on top of implicit's own make it several times slower.
        with one_blas_thread():
            trainer = AlternatingLeastSquares(
                factors=self.factors,
                regularization=regularization,
                iterations=self.iterations,
                num_threads=thread_count(),
                random_state=self.seed,
            )
            item_factors = trained_items(trainer, weights, data, self.kind, "alpha")
        return Factors.of(item_factors, regularization, confidence, data)


def trained_items(
    trainer: Any, likes: "csr_matrix[np.float32]", data: Dataset, kind: str, suspect: str
) -> Floats:
    """The item factors from one of implicit's trainers. If it diverges, `suspect` is to blame."""
    from implicit.recommender_base import ModelFitError

    try:
        trainer.fit(likes, show_progress=False)
    except ModelFitError:
        raise InputError(f"Model '{kind}' diverged. Lower its `{suspect}`.") from None
    return np.asarray(trainer.item_factors * connected_items(data)[:, None])


def confidence_per_strength(data: Dataset, alpha: float) -> float:
    """Such that a like of the mean strength has the confidence `alpha`."""
    return alpha / float(data.strengths.data.mean()) if data.strengths.nnz else alpha


def noise_level(data: Dataset) -> float:
    """About the largest singular value that this many likes would have if placed at random."""
    sides = data.strengths, data.strengths_by_item
    active = [int(np.count_nonzero(np.diff(side.indptr))) for side in sides]
    return sum(sqrt(max(data.strengths.nnz, 1) / max(count, 1)) for count in active)


def connected_items(data: Dataset) -> Bools:
    """Items liked by someone who shares a like with another. The others' factors are noise."""
    shared = np.diff(data.strengths_by_item.indptr) > 1
    connected_users = data.strengths @ shared.astype(np.float32) > 0
    return data.strengths_by_item @ connected_users.astype(np.float32) > 0
