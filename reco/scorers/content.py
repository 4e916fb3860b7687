"""Scores from what items are about."""

from dataclasses import dataclass

from reco.arrays import Sparse
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.scorers.products import multiply


@dataclass(frozen=True, eq=False)
class Content(Scorer):
    """score(i) = sum over the history's items j of strength(j) * features[j] . features[i].

    It goes through the asker's profile of terms, so no items-by-items matrix is ever built.
    """

    features: Sparse
    """Items by terms."""
    items_by_term: Sparse

    def score(self, queries: Queries) -> Scores:
        profiles = multiply(queries.histories.strengths, self.features)
        return multiply(profiles, self.items_by_term)
