from typing import Literal

import numpy as np
import pandas as pd

from reco.arrays import Floats
from reco.core.fitter import Fitter
from reco.core.model import OF_REQUESTS, Model
from reco.core.scorer import Scorer
from reco.data import terms
from reco.data.attributes import kind_of
from reco.data.dataset import Dataset
from reco.scorers.popularity import Popularity

_LONGEST_LIST = 100


class Popular(Model):
    """score(i) = the share of active users who like i.

    Items that nobody likes yet take turns by category, so that a new site's lists are varied.
    """

    kind: Literal["popular"] = "popular"

    def untuned(self, data: Dataset) -> tuple[str, ...]:
        return OF_REQUESTS

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        return Popularity(self.shares(data))

    @staticmethod
    def shares(data: Dataset) -> Floats:
        strengths = data.strengths  # A like counts one, or less once it has faded.
        faded = np.minimum(strengths.data, 1) if strengths.data.min(initial=1) < 1 else None
        likes = np.bincount(strengths.indices, faded, len(data.items))
        shares = likes / max(int(np.count_nonzero(data.histories.lengths)), 1)
        if np.count_nonzero(likes) < _LONGEST_LIST:
            shares[likes == 0] = -1e-6 * _turns(data.item_attributes)[likes == 0]
        return shares.astype(np.float32)


def _turns(table: pd.DataFrame) -> Floats:
    """Each item's place among those of its first category."""
    turns = np.zeros(len(table))
    if names := [name for name in table.columns if kind_of(table[name]) in ("category", "list")]:
        rows, categories = terms.members(table[names[0]], most=1)
        turns[:] = len(table)
        turns[rows] = pd.Series(rows).groupby(np.asarray(categories)).cumcount()
    return turns
