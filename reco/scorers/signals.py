"""What a ranker knows of a candidate besides its parts' scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.reasons import Kind
from reco.core.scorer import Fitted
from reco.data import timing
from reco.data.attributes import kind_of
from reco.data.dataset import Dataset
from reco.data.queries import Queries

_TRENDS = (0.002, 0.02, 0.15)
"""Half-lives, as shares of the data's period."""
_ERAS = 48
_MOST_NUMBERS = 6
_LATEST = 10
_OF_PAIRS: tuple[Kind, ...] = ("other", "other", "other", "other")
_OF_TIMED_PAIRS: tuple[Kind, ...] = (*_OF_PAIRS, "new", "new", "trending", "other")


@dataclass(frozen=True, eq=False)
class Signals(Fitted):
    of_items: Floats
    """Items by signals. The first is the log of the likes."""
    kinds: tuple[Kind, ...]
    """Of each signal that `of` gives."""
    first_seen: Ints
    era_ends: Ints
    by_era: Floats
    """Eras by items: the log of the item's share of the likes up to the era's end, fading."""

    @classmethod
    def fitted(cls, data: Dataset) -> Self:
        histories, period = data.histories, timing.period_days(data)
        liked, table = histories.where(histories.liked), data.item_attributes
        likes = np.bincount(liked.items, minlength=len(data.items))

        def mean(values: Floats | Ints) -> Floats:
            return np.asarray(np.bincount(liked.items, values, len(likes)) / np.maximum(likes, 1))

        columns: list[tuple[Kind, Floats]] = [
            ("popular", np.log1p(likes)),
            ("other", mean(np.log(liked.lengths[liked.rows]))),
            ("other", np.bincount(data.events.items, minlength=len(likes)) / np.maximum(likes, 1)),
        ]
        numbers = [name for name in sorted(table.columns) if kind_of(table[name]) == "number"]
        columns += [("other", table[name].to_numpy()) for name in numbers[:_MOST_NUMBERS]]
        # Which signals exist must not depend on the events, which differ from window to window.
        for share in _TRENDS if data.timed else ():
            trend = timing.trending(data, share * period or 1)
            columns += [
                ("trending", trend - trend.max()),
                ("trending", trend - np.log(0.1 + likes)),
            ]
        of_pairs = _OF_TIMED_PAIRS if data.timed else _OF_PAIRS
        return cls(
            np.column_stack([values for _, values in columns]).astype(np.float32),
            (*(kind for kind, _ in columns), *of_pairs),
            timing.first_seen(data),
            *_eras(liked.items, liked.times, len(likes), _ERAS if data.timed else 0),
        )

    def of(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """Candidates by signals, for candidate n of query `rows[n]` and item `items[n]`."""
        histories, popularity = queries.histories, self.of_items[:, 0]
        ends, width = histories.starts[1:], len(popularity)
        latest = histories.stretches(np.maximum(histories.starts[:-1], ends - _LATEST), ends)
        # Ties in time fall by hash, so they may cut the latest short but tell nothing.
        totals = np.bincount(latest.rows, popularity[latest.items], len(latest))
        usual = totals / np.maximum(latest.lengths, 1)
        now = self.era_ends[-1] if len(self.era_ends) else 0
        last = histories.last_times(otherwise=now)

        order = np.argsort(histories.pairs)
        keys, asked = np.append(histories.pairs[order], -1), rows.astype(np.int64) * width + items
        at = np.searchsorted(keys[:-1], asked)
        taken, event = keys[at] == asked, np.append(order, -1)[at]
        days_since = (last[rows] - np.append(histories.times, 0)[event]) / timing.DAY
        columns = [
            np.log1p(histories.lengths)[rows],
            popularity[items] - usual[rows],
            np.where(taken, np.append(histories.weights, 0)[event], 0),
            np.where(taken, days_since, np.nan),
        ]
        if len(self.era_ends):
            era = np.minimum(np.searchsorted(self.era_ends, last), len(self.era_ends) - 1)
            columns += [
                (now - self.first_seen[items]) / timing.DAY,
                (last[rows] - self.first_seen[items]) / timing.DAY,
                self.by_era[era[rows], items],
                np.maximum(now - last, 0)[rows] / timing.DAY,
            ]
        return np.column_stack([self.of_items[items], *columns]).astype(np.float32)


def _eras(items: Ints, times: Ints, width: int, count: int) -> tuple[Ints, Floats]:
    shares = np.arange(1, count + 1) / max(count, 1)
    ends = np.quantile(times, shares, method="lower") if len(times) else np.zeros(count, np.int64)
    likes = np.zeros((count, width), np.float32)
    if count:
        np.add.at(likes, (np.searchsorted(ends, times), items), 1)
    for era in range(1, count):
        likes[era] += 0.6 * likes[era - 1]
    return ends.astype(np.int64), np.log((likes + 0.1) / (likes.sum(axis=1, keepdims=True) + 1))
