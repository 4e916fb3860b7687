"""Scores from several scorers, made comparable and added."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats, Ints, parts_of
from reco.core.scorer import NO_OPINION, Scorer, Scores
from reco.data.queries import Queries
from reco.kernels.blend import add_dense, add_sparse


@dataclass(frozen=True, eq=False)
class Blend(Scorer):
    """score(i) = sum over parts of weight * the z-score of the part's score, per query."""

    parts: tuple[Scorer, ...]
    weights: tuple[float, ...]

    def score(self, queries: Queries) -> Scores:
        total = no_opinions(queries)
        for part, weight in zip(self.parts, self.weights, strict=True):
            add_standardised(total, part.score(queries), weight)
        return total

    @property
    def predicts_ratings(self) -> bool:
        return any(part.predicts_ratings for part in self.parts)

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The weighted mean of the parts that predict ratings."""
        able = [n for n, part in enumerate(self.parts) if part.predicts_ratings]
        ratings = [self.parts[n].predict(queries, rows, items) for n in able]
        return np.asarray(np.average(ratings, axis=0, weights=[self.weights[n] for n in able]))


def no_opinions(queries: Queries) -> Floats:
    return np.full((len(queries), queries.histories.item_count), NO_OPINION, np.float32)


def add_standardised(total: Floats, scores: Scores, weight: float) -> None:
    """Scores are standardised over the whole catalogue, so a filter never reorders the rest."""
    if isinstance(scores, np.ndarray):
        add_dense(total, np.ascontiguousarray(scores, np.float32), weight)
    else:
        add_sparse(total, parts_of(scores), weight)


def standardised(scorer: Scorer, queries: Queries) -> Floats:
    total = no_opinions(queries)
    add_standardised(total, scorer.score(queries), 1.0)
    return total
