"""A model of one's own. Once this package is installed, reco knows it as `shared_taste`."""

from typing import Annotated, Literal

import numpy as np

import reco
from reco.arrays import as_sparse
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.scorers.item_item import ItemItem


class SharedTaste(reco.Model):
    """weights[j, i] = how many like both items, over a power of how many like i."""

    kind: Literal["shared_taste"] = "shared_taste"
    rarity: Annotated[float, Search(0.0, 1.0)] = 0.5
    """A setting with a range is tuned by `auto`."""

    def fit(self, data: reco.Dataset, fitter: Fitter) -> Scorer:
        likes = data.strengths
        popularity = np.maximum(likes.sum(axis=0), 1)
        return ItemItem(as_sparse((likes.T @ likes) / popularity**self.rarity))
