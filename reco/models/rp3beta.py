from typing import Annotated, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from reco.arrays import Sparse, per_cell, row_sums, with_values
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.kernels.similarity import RATIO, Measure
from reco.models.sizes import neighbour_bytes
from reco.scorers.item_item import ItemItem
from reco.scorers.similarity import all_nearest


class Rp3beta(Model):
    """The chance of a walk item-user-item, over popularity^beta (Paudel et al., 2016)."""

    spreads = True

    kind: Literal["rp3beta"] = "rp3beta"
    alpha: Annotated[PositiveFloat, Search(0.1, 1.3)] = 0.7
    """The power of each step's chance."""
    beta: Annotated[NonNegativeFloat, Search(0.0, 0.8)] = 0.3
    """Weights are divided by this power of the offered item's popularity."""
    neighbours: Annotated[PositiveInt, Search(20, 600)] = 200
    """How many of the strongest weights each item keeps."""

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + neighbour_bytes(data, self.neighbours)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        popularity = row_sums(data.strengths_by_item)
        sizes = np.maximum(popularity, 0.1) ** np.float32(self.beta)
        measure = Measure(RATIO, np.ones_like(sizes), sizes, 0.0, np.zeros_like(sizes), False)
        steps = self._steps(data.strengths_by_item), self._steps(data.strengths)
        return ItemItem(all_nearest(*steps, measure, self.neighbours))

    def _steps(self, matrix: Sparse) -> Sparse:
        return with_values(matrix, (matrix.data / per_cell(matrix, row_sums(matrix))) ** self.alpha)
