from typing import Annotated, Literal

import numpy as np
from pydantic import NonNegativeFloat

from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.scorers.biases import DAMPING, Biases


class RatingModel(Model):
    def missing(self, data: Dataset) -> str | None:
        return None if data.scale else "ratings"


class Baseline(RatingModel):
    """r(u, i) = the mean + b(u) + b(i) (Koren, 2010). Its lists hold the best-rated items."""

    kind: Literal["baseline"] = "baseline"
    damping: Annotated[NonNegativeFloat, Search(1.0, 30.0)] = DAMPING
    """Each bias is a mean with this many imagined ratings at zero."""

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        unrated = Biases(0.0, np.zeros(len(data.items), np.float32), self.damping)
        return Biases.shared(data, fitter, self.damping) or unrated
