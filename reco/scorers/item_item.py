"""Scores from weights between items."""

from dataclasses import dataclass

from reco.arrays import Floats, Ints, Sparse
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.scorers.products import multiply, shortlisted
from reco.scorers.rating_neighbours import RatingNeighbours


@dataclass(frozen=True, eq=False)
class ItemItem(Scorer):
    """score(i) = sum over the history's items j of strength(j) * weights[j, i]."""

    weights: Sparse
    ratings: RatingNeighbours | None = None

    def score(self, queries: Queries) -> Scores:
        return multiply(queries.histories.strengths, self.weights)

    def shortlist(self, queries: Queries) -> Scores:
        return shortlisted(queries.histories.strengths, self.weights, queries)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        liked = query.histories.strengths
        weights = self.weights[liked.indices][:, items].toarray()
        return [Shares("item", liked.indices, weights.T * liked.data)]

    @property
    def predicts_ratings(self) -> bool:
        return self.ratings is not None

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        assert self.ratings is not None
        return self.ratings.predict(queries, rows, items)
