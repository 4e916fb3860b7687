"""Scores from a request's likes alone, as for the item on a page or those in a cart."""

from dataclasses import dataclass, replace

import numpy as np

from reco.arrays import Ints
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores, as_dense
from reco.core.standard import no_opinions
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
        scores = no_opinions(queries)
        if len(asked):
            scores[asked] = as_dense(self.scorer.similar(seeds.take(asked)))
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        seeds = self._seeds(query)
        if not self.alike:
            return self.scorer.explain(seeds, items)
        liked = seeds.histories.items
        return [Shares("item", liked, np.ones((len(items), len(liked))))]

    def _seeds(self, queries: Queries) -> Queries:
        seeds = queries.histories.where(queries.histories.liked)
        return replace(queries, histories=seeds, users=None, fingerprint=None)
