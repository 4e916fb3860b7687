from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.scorers.biases import Biases
from reco.scorers.neighbours import Neighbours


class UserKnn(Model):
    """similarity(v) = h . x(v) / (|h| |x(v)| + shrinkage) for the users v nearest to history h.

    Neighbours are found when a list is asked for (Herlocker et al., 1999).
    """

    kind: Literal["user_knn"] = "user_knn"
    neighbours: PositiveInt = 50
    """How many similar users speak for each asker."""
    shrinkage: NonNegativeFloat = 10.0
    """Draws similarities that rest on few items towards zero."""

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        biases = Biases.of(data)
        return Neighbours(
            data.strengths,
            data.strengths_by_item,
            self.neighbours,
            self.shrinkage,
            biases,
            biases.residuals(data.histories) if biases else None,
        )
