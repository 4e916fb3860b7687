"""Scores from several scorers' lists rather than from their numbers: interleaved, or refined."""

from dataclasses import dataclass, replace

import numpy as np

from reco.arrays import Floats, Ints, Sparse, as_sparse, sparse_where
from reco.core.ranking import top_k
from reco.core.reasons import Shares, completed
from reco.core.scorer import Scorer, Scores, as_dense
from reco.core.standard import explain_standardised, standardised
from reco.data.queries import Queries
from reco.scorers.blend import mean_rating

# A hybrid above this one may reorder its list, so it is made longer than asked.
_SHORTEST = 100


@dataclass(frozen=True, eq=False)
class Interleaved(Scorer):
    """score(i) = share / rank, from the part that offers i the soonest.

    So every beginning of the list holds each part's items in about their shares.
    """

    parts: tuple[Scorer, ...]
    names: tuple[str, ...]
    shares: tuple[float, ...]

    def score(self, queries: Queries) -> Scores:
        first, *others = (self._turns(n, queries) for n in range(len(self.parts)))
        for turns in others:
            first = first.maximum(turns)
        return as_sparse(first)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        turns = np.array(
            [as_dense(self._turns(n, query), 0)[0, items] for n in range(len(self.parts))]
        )
        shares = []
        for n, part in enumerate(self.parts):
            scores = turns[n] * (turns.argmax(axis=0) == n)
            own = explain_standardised(part, query, items, name=self.names[n])
            shares += apportioned(own, scores)
        return shares

    @property
    def predicts_ratings(self) -> bool:
        return any(part.predicts_ratings for part in self.parts)

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return mean_rating(self.parts, self.shares, queries, rows, items)

    def _turns(self, n: int, queries: Queries) -> Sparse:
        depth = min(max(queries.length, _SHORTEST), queries.histories.item_count)
        items = top_k(self.parts[n].score(queries), queries, depth).items
        turns = np.broadcast_to(self.shares[n] / np.arange(1, depth + 1), items.shape)
        return sparse_where(items >= 0, items, turns, queries.histories.item_count)


@dataclass(frozen=True, eq=False)
class Refined(Scorer):
    """The first scorer sorts items into tiers, and the second orders each tier within itself."""

    first: Scorer
    second: Scorer
    names: tuple[str, str]
    tier: int

    def score(self, queries: Queries) -> Scores:
        width = queries.histories.item_count
        tiers = -(-max(queries.length, _SHORTEST) // self.tier)
        items = top_k(self.first.score(queries), queries, min(tiers * self.tier, width)).items
        refining = np.take_along_axis(standardised(self.second, queries), items, axis=1)
        # The second's z-score is squashed to under one tier, and the first's rank breaks its ties.
        ranks = np.arange(items.shape[1])
        within = 0.5 + np.arctan(refining / 4) / 3.2 - 1e-5 * (ranks % self.tier) / self.tier
        return sparse_where(items >= 0, items, (within + tiers - ranks // self.tier), width)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        shares = explain_standardised(self.first, query, items, name=self.names[0])
        shares += explain_standardised(self.second, query, items, name=self.names[1])
        return apportioned(shares, as_dense(self.score(query), 0)[0, items])

    @property
    def predicts_ratings(self) -> bool:
        return self.second.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return self.second.predict(queries, rows, items)


def apportioned(shares: list[Shares], scores: Floats) -> list[Shares]:
    """The shares' positive amounts, scaled to add up to scores that are not their sum."""
    positive = [replace(share, amounts=np.maximum(share.amounts, 0)) for share in shares]
    totals = sum(share.amounts.sum(axis=1) for share in positive)
    scaled = [share.scaled(scores / np.maximum(totals, 1e-30)) for share in positive]
    return completed(scaled, scores)
