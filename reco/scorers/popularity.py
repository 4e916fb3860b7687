"""The same scores for everyone."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Popularity(Scorer):
    item_scores: Floats

    def score(self, queries: Queries) -> Scores:
        return np.tile(self.item_scores, (len(queries), 1))

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        # A trace of score only spreads a list without likes over the catalogue.
        scores = self.item_scores[items]
        return completed([Shares.single("popular", np.maximum(scores, 0))], scores)
