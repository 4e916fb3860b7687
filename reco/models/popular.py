from typing import Literal

import numpy as np

from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.scorers.popularity import Popularity


class Popular(Model):
    """score(i) = the share of active users who like i."""

    kind: Literal["popular"] = "popular"

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        likes = np.bincount(data.strengths.indices, minlength=len(data.items))
        active = int(np.count_nonzero(data.histories.lengths))
        return Popularity((likes / max(active, 1)).astype(np.float32))
