"""Scores from weights between items."""

from dataclasses import dataclass

from reco.arrays import Floats, Ints, Sparse
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.scorers.biases import Biases
from reco.scorers.products import damped_mean, multiply, present


@dataclass(frozen=True, eq=False)
class ItemItem(Scorer):
    """score(i) = sum over the history's items j of strength(j) * weights[j, i]."""

    weights: Sparse
    biases: Biases | None = None

    def score(self, queries: Queries) -> Scores:
        return multiply(queries.histories.strengths, self.weights)

    @property
    def predicts_ratings(self) -> bool:
        return self.biases is not None

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The biases, plus the weighted mean of how far the asker strayed on like items."""
        assert self.biases is not None
        residuals = self.biases.residuals(queries.histories)
        sums, weights = (
            multiply(residuals, self.weights),
            multiply(present(residuals), self.weights),
        )
        return self.biases.predict(queries, rows, items) + damped_mean(sums, weights, rows, items)
