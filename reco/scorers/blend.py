"""Scores from several scorers, made comparable and added."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores
from reco.core.standard import add_standardised, explain_standardised, no_opinions
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Blend(Scorer):
    """score(i) = sum over parts of weight * the z-score of the part's score, per query."""

    parts: tuple[Scorer, ...]
    names: tuple[str, ...]
    weights: tuple[float, ...]

    def score(self, queries: Queries) -> Scores:
        total = no_opinions(queries)
        for part, weight in zip(self.parts, self.weights, strict=True):
            if weight:
                add_standardised(total, part.score(queries), weight)
        return total

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        shares = []
        for part, weight, name in zip(self.parts, self.weights, self.names, strict=True):
            if weight:
                shares += explain_standardised(part, query, items, weight, name)
        return shares

    @property
    def predicts_ratings(self) -> bool:
        return any(part.predicts_ratings for part in self.parts)

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return mean_rating(self.parts, self.weights, queries, rows, items)


def mean_rating(
    parts: Sequence[Scorer], weights: Sequence[float], queries: Queries, rows: Ints, items: Ints
) -> Floats:
    """The weighted mean of the parts that have evidence for a rating."""
    sums, totals = np.zeros((2, len(rows)))
    for part, weight in zip(parts, weights, strict=True):
        if part.predicts_ratings:
            ratings = part.predict(queries, rows, items)
            sums += weight * np.nan_to_num(ratings)
            totals += weight * ~np.isnan(ratings)
    return np.asarray(sums / np.where(totals > 0, totals, np.nan))
