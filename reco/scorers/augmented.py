"""Scores from histories that another scorer has filled out."""

from dataclasses import dataclass, replace

import numpy as np

from reco.arrays import Floats, Ints, starts_of
from reco.core.ranking import top_k
from reco.core.scorer import Scorer, Scores
from reco.data.histories import Histories
from reco.data.queries import Queries


@dataclass(frozen=True, eq=False)
class Augmented(Scorer):
    source: Scorer
    scorer: Scorer
    """Fitted on histories that were filled out in the same way."""
    count: int
    weight: float

    def score(self, queries: Queries) -> Scores:
        histories = filled_out(self.source, queries, self.count, self.weight)
        return self.scorer.score(replace(queries, histories=histories, fingerprint=None))

    @property
    def predicts_ratings(self) -> bool:
        return self.scorer.predicts_ratings

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        return self.scorer.predict(queries, rows, items)


def filled_out(source: Scorer, queries: Queries, count: int, weight: float) -> Histories:
    """Each history, with the source's best new items for it as faint likes."""
    histories, unfiltered = queries.histories, replace(queries, allowed=None, repeats=False)
    items = top_k(source.score(unfiltered), unfiltered, min(count, histories.item_count)).items
    items[~source.knows(queries)] = -1
    starts = starts_of((items >= 0).sum(axis=1))
    guesses = Histories.of_items(starts, items[items >= 0], histories.item_count)
    latest = histories.last_times(otherwise=histories.times.max(initial=0))
    guesses = replace(
        guesses, weights=guesses.weights * np.float32(weight), times=latest[guesses.rows]
    )
    return histories.followed_by(guesses)
