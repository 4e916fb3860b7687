from typing import Literal

import numpy as np

from reco.arrays import Bools
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.models.descent import Descent, mean_of
from reco.models.sizes import Size, factor_bytes
from reco.scorers.factors import RatingFactors

_CHOICES = (2, 5, 10, 20, 50, 100)
_FOLDS = 3


class Svd(Descent):
    """r(u, i) = the mean + b(u) + b(i) + p(u) . q(i), by gradient descent (Funk, 2006).

    An asker's p and b minimise the same loss exactly, given their ratings.
    """

    kind: Literal["svd"] = "svd"
    factors: Size | Literal["auto"] = 50
    """With "auto", the count with the least error in cross-validation."""

    def bytes_needed(self, data: Dataset) -> float:
        factors = max(_CHOICES) if self.factors == "auto" else self.factors
        return super().bytes_needed(data) + factor_bytes(data, factors)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        rated = data.histories.only_rated()
        if self.factors != "auto":
            return self._fit(rated, self.factors).remembering(data)
        folds = np.random.default_rng(self.seed).integers(_FOLDS, size=len(rated.items))
        errors = [
            sum(self._error(rated, folds == n, size) for n in range(_FOLDS)) for size in _CHOICES
        ]
        return self._fit(rated, _CHOICES[int(np.argmin(errors))]).remembering(data)

    def _fit(self, rated: Histories, factors: int) -> RatingFactors:
        mean = mean_of(rated)
        network = self.trained(rated, factors, hidden=0, offset=mean)
        vectors, offsets = network.items, mean + network.items[:, -1]
        vectors[:, -1] = 1
        return RatingFactors(vectors, vectors[:0], "", offsets, network.regularization)

    def _error(self, rated: Histories, held: Bools, factors: int) -> float:
        past, future = rated.where(~held), rated.where(held)
        predicted = self._fit(past, factors).predict(Queries(past), future.rows, future.items)
        return float(np.nansum((predicted - future.ratings) ** 2))
