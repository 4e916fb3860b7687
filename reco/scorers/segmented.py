"""Scores from the model of the segment that the asker's history fits best."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores
from reco.core.standard import explain_standardised, no_opinions, standardised
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Segmented(Scorer):
    log_sizes: Floats
    log_tastes: Floats
    """Items by segments."""
    parts: tuple[Scorer, ...]

    def score(self, queries: Queries) -> Scores:
        segments, scores = self.segments(queries), no_opinions(queries)
        for segment in np.unique(segments):
            rows = np.flatnonzero(segments == segment)
            scores[rows] = standardised(self.parts[segment], queries.take(rows))
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        segment = self.segments(query)[0]
        name = f"segment {segment + 1} of {len(self.parts)}"
        return explain_standardised(self.parts[segment], query, items, name=name)

    def segments(self, queries: Queries) -> Ints:
        likelihoods = queries.histories.strengths @ self.log_tastes + self.log_sizes
        return np.asarray(likelihoods.argmax(axis=1))
