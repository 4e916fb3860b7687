"""Scores from only the end of a history: the item on the page, or those in the cart."""

from dataclasses import dataclass, replace

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores, as_dense
from reco.data.histories import Histories
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Latest(Scorer):
    scorer: Scorer
    count: int
    alike: bool
    """Whether it scores likeness to a single item, as `similar` does."""

    def score(self, queries: Queries) -> Scores:
        latest = self._latest(queries)
        if not self.alike:
            return self.scorer.score(latest)
        asked = np.flatnonzero(latest.histories.lengths)
        scores: Floats = np.full((len(queries), latest.histories.item_count), -np.inf, np.float32)
        if len(asked):
            scores[asked] = as_dense(self.scorer.similar(latest.take(asked)))
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        seeds = self._latest(query).histories.items
        if not self.alike:
            return self.scorer.explain(self._latest(query), items)
        return [Shares("item", seeds, np.ones((len(items), len(seeds))))]

    def _latest(self, queries: Queries) -> Queries:
        latest = last_likes(queries.histories, self.count)
        return replace(queries, histories=latest, users=None, fingerprint=None)


def last_likes(histories: Histories, count: int) -> Histories:
    liked = histories.where(histories.liked)
    ends = liked.starts[1:]
    return liked.stretches(np.maximum(liked.starts[:-1], ends - count), ends)
