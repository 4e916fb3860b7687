from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_matrix

from reco.arrays import present
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.models.als import trained_items
from reco.models.sizes import Size, factor_bytes
from reco.scorers.factors import Factors

_CONFIDENCE = 5.0


class Bpr(Model):
    """Factors that rank a liked item above a random other (Rendle et al., 2009), from implicit.

    The other is drawn by its popularity, and an item's vector ends in its bias. An asker's vector
    is fitted to their history by least squares, so a visitor has one too.
    """

    kind: Literal["bpr"] = "bpr"
    factors: Size = 64
    """The length of each latent vector."""
    iterations: PositiveInt = 25
    """Passes, each of as many random pairs as there are likes."""
    learning_rate: PositiveFloat = 0.1
    """The size of each step of gradient descent."""
    regularization: PositiveFloat = 0.01
    """How strongly each step draws the vectors towards zero."""
    seed: NonNegativeInt = 0
    """Of the starting vectors and the pairs that are drawn."""

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + factor_bytes(data, self.factors)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        if not data.strengths.nnz:
            return Factors.of(np.zeros((len(data.items), 1), np.float32), 1.0, _CONFIDENCE, data)
        trainer = BayesianPersonalizedRanking(
            factors=self.factors,
            learning_rate=self.learning_rate,
            regularization=self.regularization,
            iterations=self.iterations,
            num_threads=1,  # Its threads race, which would make each fit differ.
            random_state=self.seed,
        )
        # A sorted copy, or implicit would sort the dataset's own indices in place.
        likes = csr_matrix(present(data.strengths).sorted_indices())
        factors = trained_items(trainer, likes, data, self.kind, "learning_rate")
        # About the mean eigenvalue of their Gram matrix, so that the weak directions stay weak.
        ridge = float((factors**2).sum()) / self.factors
        return Factors.of(factors, ridge or 1.0, _CONFIDENCE, data)
