"""The same scores for everyone."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Popularity(Scorer):
    item_scores: Floats

    def score(self, queries: Queries) -> Scores:
        return np.tile(self.item_scores, (len(queries), 1))
