from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from reco.arrays import Floats, Ints, compact_parts_of, parts_of, row_norms, sparse_where
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.executor import map_blocks
from reco.kernels.products import nearest
from reco.scorers.biases import Biases
from reco.scorers.item_item import ItemItem


class ItemKnn(Model):
    """weights[j, i] = x(j) . x(i) / (|x(j)| |x(i)| + shrinkage) for j's nearest items i.

    x(i) is item i's column of strengths (Deshpande and Karypis, 2004).
    """

    kind: Literal["item_knn"] = "item_knn"
    neighbours: PositiveInt = 100
    """How many similar items each item keeps."""
    shrinkage: NonNegativeFloat = 20.0
    """Draws similarities that rest on few users towards zero."""

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        starts, users, strengths = parts_of(data.strengths_by_item)
        by_user, norms = compact_parts_of(data.strengths), row_norms(data.strengths_by_item)
        count = min(self.neighbours, len(data.items))

        def search(block: slice) -> tuple[Ints, Floats]:
            rows = starts[block.start : block.stop + 1], users, strengths
            own = np.arange(block.start, block.stop, dtype=np.int32)
            return nearest(rows, by_user, norms[block], norms, self.shrinkage, own, count)

        items, weights = map(np.concatenate, zip(*map_blocks(search, len(norms), 256), strict=True))
        return ItemItem(sparse_where(items >= 0, items, weights, len(norms)), Biases.of(data))
