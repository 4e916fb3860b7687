"""Candidates from several scorers, ordered by boosted trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reco.arrays import Floats, Ints, sparse, starts_of
from reco.core.ranking import top_k
from reco.core.reasons import Shares, completed
from reco.core.scorer import NO_OPINION, Fitted, Scorer, Scores, as_dense
from reco.core.standard import add_standardised, explain_standardised, no_opinions
from reco.data.queries import Queries
from reco.scorers.blend import Blend
from reco.scorers.ordered import apportioned
from reco.scorers.signals import Signals

_PER_PART = 3
_FEW_LIKES = 20


@dataclass(frozen=True, eq=False)
class Candidates(Fitted):
    blend: Blend
    signals: Signals
    count: int

    def of(self, queries: Queries) -> tuple[Ints, Ints, Floats]:
        """Each candidate's query and item, in the order of the queries, and its features.

        They are the best of the parts' blend, and the very best of each part. For each part and the
        blend, the features are the z-score, how far that lies under the best, and the rank.
        """
        width, total = queries.histories.item_count, no_opinions(queries)
        depth = min(max(self.count, queries.length), width)
        scores, tops = [], []
        for part in self.blend.parts:
            raw = part.score(queries)
            scores.append(no_opinions(queries))
            add_standardised(scores[-1], raw, 1.0)
            add_standardised(total, raw, 1.0)
            tops.append(top_k(raw, queries, depth))
        scores.append(total)
        tops.append(top_k(total, queries, depth))
        own = max(self.count // 8, 1)
        listed = np.sort(np.hstack([tops[-1].items, *(top.items[:, :own] for top in tops[:-1])]))
        rows, slots = np.nonzero(np.diff(listed, prepend=-1) > 0)
        items, columns = listed[rows, slots], []
        ranks = np.empty((len(queries), width + 1), np.int32)
        for one, top in zip(scores, tops, strict=True):
            values = np.where(one[rows, items] == NO_OPINION, np.nan, one[rows, items])
            ranks[rows, items] = depth
            np.put_along_axis(ranks, top.items, np.arange(depth), axis=1)
            columns += [values, one[rows, top.items[rows, 0]] - values, ranks[rows, items]]
        columns.append(self.signals.of(queries, rows, items))
        return rows, items, np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Ranked(Scorer):
    """score(i) = the odds that the trees give to a candidate."""

    blend: Blend
    signals: Signals
    count: int
    trees: str
    """In LightGBM's text format."""

    def score(self, queries: Queries) -> Scores:
        rows, items, features = self._candidates.of(queries)
        odds = np.exp(self._predict(features))
        starts = starts_of(np.bincount(rows, minlength=len(queries)))
        return sparse(starts, items, odds, queries.histories.item_count)

    def similar(self, queries: Queries) -> Scores:
        """Parts that were chosen to foretell likes would put best sellers beside every item."""
        discounts: Floats = (np.expm1(self.signals.of_items[:, 0]) + _FEW_LIKES) ** 0.25
        return as_dense(self.blend.score(queries)) / discounts

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        """Each feature's Shapley value, with those of a part shared among the part's causes."""
        _, listed, features = self._candidates.of(query)
        if not len(listed):
            return completed([], np.zeros(len(items)))
        at = np.minimum(np.searchsorted(listed, items), len(listed) - 1)
        values, parts = self._predict(features[at], pred_contrib=True), self.blend.parts
        first_signal = _PER_PART * (len(parts) + 1)
        of_scores = values[:, :first_signal].reshape(len(items), -1, _PER_PART).sum(axis=2)
        credits = np.maximum(of_scores[:, :-1] + of_scores[:, -1:] / len(parts), 1e-6)
        shares = []
        for part, name, credit in zip(parts, self.blend.names, credits.T, strict=True):
            shares += apportioned(explain_standardised(part, query, items, name=name), credit)
        for kind, amounts in zip(self.signals.kinds, values[:, first_signal:-1].T, strict=True):
            shares.append(Shares.single(kind, amounts))
        return apportioned(shares, np.exp(values.sum(axis=1)) * (listed[at] == items))

    @property
    def predicts_ratings(self) -> bool:
        return self.blend.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return self.blend.predict(queries, rows, items)

    def _predict(self, features: Floats, **how: bool) -> Floats:
        if not len(features):
            return np.zeros(0, np.float32)
        return np.asarray(self._booster.predict(features, raw_score=True, num_threads=1, **how))

    @property
    def _candidates(self) -> Candidates:
        return Candidates(self.blend, self.signals, self.count)

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)
