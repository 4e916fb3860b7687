"""Scores from a request's likes alone, as for the item on a page or those in a cart."""

from dataclasses import dataclass, replace

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores, as_dense
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Seeded(Scorer):
    scorer: Scorer
    alike: bool
    """Whether it scores likeness to a single item, as `similar` does."""

    def score(self, queries: Queries) -> Scores:
        seeds = self._seeds(queries)
        if not self.alike:
            return self.scorer.score(seeds)
        asked = np.flatnonzero(seeds.histories.lengths)
        scores: Floats = np.full((len(queries), seeds.histories.item_count), -np.inf, np.float32)
        if len(asked):
            scores[asked] = as_dense(self.scorer.similar(seeds.take(asked)))
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        seeds = self._seeds(query).histories.items
        if not self.alike:
            return self.scorer.explain(self._seeds(query), items)
        return [Shares("item", seeds, np.ones((len(items), len(seeds))))]

    def _seeds(self, queries: Queries) -> Queries:
        seeds = queries.histories.where(queries.histories.liked)
        return replace(queries, histories=seeds, users=None, fingerprint=None)
