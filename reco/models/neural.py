from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import PositiveFloat
from scipy.special import logit

from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.models.descent import Descent, spread_of
from reco.models.sizes import Size, factor_bytes
from reco.scorers.network import Embeddings


class Neural(Descent):
    """r(u, i) = a sigmoid, scaled to the ratings, of b(u) + b(i) + p . q + dense(p, q).

    The dense layer has ReLU units, and sits beside the dot product as in NeuMF (He et al., 2017).
    """

    kind: Literal["neural"] = "neural"
    factors: Size = 32
    """The length of each embedding."""
    hidden: Size = 16
    """The dense layer's units."""
    regularization: PositiveFloat = 0.08
    """How strongly weights are drawn towards zero, for ratings that vary by about one."""

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + factor_bytes(data, self.factors)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        assert data.scale is not None
        low, high = data.scale.low, max(data.scale.high, data.scale.low + 1e-3)
        rated = data.histories.only_rated()
        rated = replace(rated, ratings=rated.ratings - np.float32(low))
        share = rated.ratings.mean() / (high - low) if len(rated.items) else 0.5
        offset = float(logit(np.clip(share, 0.01, 0.99)))
        items, layer, outputs, *_, ridge = self.trained(
            rated, self.factors, self.hidden, offset, high - low
        )
        rates = self.rates(spread_of(rated))[::3] * np.float32(2)  # A user alone settles sooner.
        scorer = Embeddings(items, items[:0], "", layer, outputs, offset, low, high, ridge, rates)
        return scorer.remembering(data)
