"""Scores from one of two scorers, by how much is known."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Bools, Floats, Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores
from reco.core.standard import explain_standardised, no_opinions, standardised
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Switch(Scorer):
    """`warm` where both the asker and the item are known well enough, else `cold`, as z-scores."""

    warm: Scorer
    cold: Scorer
    names: tuple[str, str]
    min_user_likes: int
    cold_items: Ints

    def score(self, queries: Queries) -> Scores:
        return self._switched(queries, self._known(queries))

    def _switched(self, queries: Queries, known: Bools) -> Floats:
        warm_rows, cold_rows = np.flatnonzero(known), np.flatnonzero(~known)
        scores = no_opinions(queries)
        scores[cold_rows] = standardised(self.cold, queries.take(cold_rows))
        regulars = queries.take(warm_rows)
        mixed = standardised(self.warm, regulars)
        if len(self.cold_items):
            mixed[:, self.cold_items] = standardised(self.cold, regulars)[:, self.cold_items]
        scores[warm_rows] = mixed
        return scores

    def similar(self, queries: Queries) -> Scores:
        """One item is no short history: what counts is how much is known of that item."""
        return self._switched(queries, ~np.isin(queries.histories.items, self.cold_items))

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        warm = self._known(query)[0] & ~np.isin(items, self.cold_items)
        sides = zip((self.warm, self.cold), self.names, (warm, ~warm), strict=True)
        return [
            share.scaled(used * 1.0)
            for part, name, used in sides
            if used.any()
            for share in explain_standardised(part, query, items, name=name)
        ]

    @property
    def predicts_ratings(self) -> bool:
        return self.warm.predicts_ratings or self.cold.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Switches likewise, unless only one side predicts ratings."""
        able = [part for part in (self.warm, self.cold) if part.predicts_ratings]
        ratings = [part.predict(queries, rows, items) for part in able]
        known = self._known(queries)[rows] & ~np.isin(items, self.cold_items)
        return np.where(known, ratings[0], ratings[-1])

    def _known(self, queries: Queries) -> Bools:
        return queries.histories.like_counts >= self.min_user_likes
