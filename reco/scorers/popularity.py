"""The same scores for everyone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reco.arrays import Bools, Floats, Ints, sparse, starts_of
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Popularity(Scorer):
    item_scores: Floats

    def score(self, queries: Queries) -> Scores:
        return np.tile(self.item_scores, (len(queries), 1))

    def shortlist(self, queries: Queries) -> Scores:
        """The leading items, with one to spare for each in the asker's history."""
        order = self._order
        if queries.allowed is not None:
            order = order[queries.allowed[order]]
        lengths = np.minimum(queries.length + queries.histories.lengths, len(order))
        starts = starts_of(lengths)
        items = order[np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)]
        return sparse(starts, items, self.item_scores[items], len(self.item_scores))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(-self.item_scores, kind="stable")

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        # A trace of score only spreads a list without likes over the catalogue.
        scores = self.item_scores[items]
        return completed([Shares.single("popular", np.maximum(scores, 0))], scores)


@dataclass(frozen=True, eq=False)
class Trending(Popularity):
    """A list in its own right, so it leaves nobody to the fallback."""

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        return [Shares.single("trending", self.item_scores[items])]

    def knows(self, queries: Queries) -> Bools:
        return np.ones(len(queries), np.bool_)
