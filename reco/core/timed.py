"""A scorer that heeds time: the latest events of a history, and what is new or trending."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.model import Model
from reco.core.reasons import Shares
from reco.core.scorer import Scorer, Scores
from reco.core.standard import explain_standardised, standardised
from reco.data import timing
from reco.data.dataset import Dataset
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Timed(Scorer):
    scorer: Scorer
    recent_events: float | None
    recent_days: float | None
    floor: float
    boosts: "Floats | None"
    """For trend and for freshness, what each item's z-score gains."""

    @classmethod
    def of(cls, scorer: Scorer, model: Model, data: Dataset) -> Self:
        boosts = None
        if model.trend or model.freshness:
            trends = timing.trending(data, timing.TREND_SHARE * timing.period_days(data))
            firsts = timing.first_seen(data)
            youth = -np.log1p((firsts.max() - firsts) / timing.DAY)
            boosts = np.array([model.trend * _z(trends), model.freshness * _z(youth)], np.float32)
        return cls(scorer, model.recent_events, model.recent_days, model.floor, boosts)

    def score(self, queries: Queries) -> Scores:
        if self.boosts is None:
            return self.scorer.score(self._recent(queries))
        scores = standardised(self.scorer, self._recent(queries))
        scores += self.boosts.sum(axis=0)
        return scores

    def shortlist(self, queries: Queries) -> Scores:
        plain = self.boosts is None
        return self.scorer.shortlist(self._recent(queries)) if plain else self.score(queries)

    @property
    def shortlists(self) -> bool:
        return self.boosts is None and self.scorer.shortlists

    def similar(self, queries: Queries) -> Scores:
        return self.scorer.similar(queries)

    def profiles(self, queries: Queries) -> Scores:
        return self.scorer.profiles(self._recent(queries))

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        if self.boosts is None:
            return self.scorer.explain(self._recent(query), items)
        trend, youth = self.boosts[:, items]
        own = explain_standardised(self.scorer, self._recent(query), items)
        return [*own, Shares.single("trending", trend), Shares.single("new", youth)]

    @property
    def predicts_ratings(self) -> bool:
        return self.scorer.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return self.scorer.predict(queries, rows, items)

    def _recent(self, queries: Queries) -> Queries:
        if not (self.recent_events or self.recent_days):
            return queries
        histories = timing.recent(
            queries.histories, self.recent_events, self.recent_days, self.floor
        )
        return replace(queries, histories=histories, fingerprint=None)


def _z(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1))
