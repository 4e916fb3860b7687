"""Rows of events as arrays, and what those events mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from reco.arrays import Bools, Floats, Ints, Sparse, sparse, starts_of
from reco.kernels.events import are_among, merge_repeats

_VISIT_GAP = 30 * 60 * 1_000_000


@dataclass(frozen=True, eq=False)
class Histories:
    """One row of events per user or request, oldest first. Row r is `starts[r]:starts[r + 1]`."""

    starts: Ints
    items: Ints
    weights: Floats
    """How much each event counts, such as a quantity. Negative for a return."""
    ratings: Floats
    """NaN where the event has no rating."""
    times: Ints
    """Microseconds since 1970, UTC. Zero in data without time."""
    item_count: int
    like_from: float
    """The lowest rating that is a like."""

    @classmethod
    def of_items(cls, starts: Ints, items: Ints, item_count: int) -> Self:
        """Histories that say only which items were liked."""
        return cls(
            starts.astype(np.int64),
            items.astype(np.int32),
            weights=np.ones(len(items), np.float32),
            ratings=np.full(len(items), np.nan, np.float32),
            times=np.zeros(len(items), np.int64),
            item_count=item_count,
            like_from=0.0,
        )

    @classmethod
    def stacked(cls, blocks: Sequence[Self]) -> Self:
        """The blocks' rows, one after another."""
        starts = starts_of(np.concatenate([block.lengths for block in blocks]))
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(block, name) for block in blocks])
            for name in ("items", "weights", "ratings", "times")
        }
        return replace(blocks[0], starts=starts, **columns)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The row of each event."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def pairs(self) -> Ints:
        """One 64-bit key per event, equal for events of the same row and item."""
        return self.rows.astype(np.int64) * self.item_count + self.items

    @property
    def liked(self) -> Bools:
        """A low rating or a returned purchase is seen, but it is no like."""
        return (self.weights > 0) & ~(self.ratings < np.float32(self.like_from))

    @cached_property
    def strengths(self) -> Sparse:
        """Rows by items: log2(1 + weight) for each like, so that one plain event counts 1."""
        strengths = np.log1p(np.maximum(self.weights, 0)) / np.log1p(np.float32(1))
        return self.matrix(strengths, self.liked)

    @cached_property
    def rated(self) -> Sparse:
        """Rows by items: the ratings, zeros included."""
        return self.matrix(self.ratings, ~np.isnan(self.ratings))

    @property
    def visit_begins(self) -> Bools:
        """The events that begin a visit. Half an hour's pause ends one."""
        return (np.diff(self.rows, prepend=-1) > 0) | (np.diff(self.times, prepend=0) > _VISIT_GAP)

    def last_times(self, otherwise: int) -> Ints:
        """The time of each row's last event, and `otherwise` for an empty row."""
        return np.append(self.times, otherwise)[np.where(self.lengths > 0, self.starts[1:] - 1, -1)]

    def among(self, other: Self) -> Bools:
        """The events whose item is also in the same row of `other`."""
        width = max(self.item_count, other.item_count)
        return are_among((self.starts, self.items), (other.starts, other.items), width)

    def matrix(self, values: Floats, keep: Bools) -> Sparse:
        """Rows by items, from one value per event. Meant for merged histories."""
        if keep.all():  # Copies, as SciPy may sort a matrix in place.
            return sparse(self.starts, self.items.copy(), values.copy(), self.item_count)
        starts, kept = self._kept(keep)
        return sparse(starts, self.items[kept], values[kept], self.item_count)

    @property
    def like_counts(self) -> Ints:
        return np.diff(self._kept(self.liked)[0])

    def merged(self) -> Self:
        """One event per row and item: repeats add up, returns cancel, the latest rating wins."""
        starts, last, weights, ratings = merge_repeats(
            self.starts, self.items, self.weights, self.ratings, self.item_count
        )
        if len(last) == len(self.items) and np.array_equal(weights, self.weights):
            return replace(self)  # Most logs of ratings have no repeats, and need no second copy.
        items, times = self.items[last], self.times[last]
        return replace(
            self, starts=starts, items=items, weights=weights, ratings=ratings, times=times
        )

    def where(self, keep: Bools) -> Self:
        """The same rows with only the kept events."""
        return self._select(*self._kept(keep))

    def of_first(self, rows: int) -> Bools:
        """The events of the first so many rows that have any."""
        return np.repeat(np.cumsum(self.lengths > 0) <= rows, self.lengths)

    def only_rated(self) -> Self:
        unrated = np.isnan(self.ratings)
        return self.where(~unrated) if unrated.any() else self

    def block(self, rows: slice) -> Self:
        """Consecutive rows, without a copy."""
        starts = self.starts[rows.start : rows.stop + 1]
        return self._select(starts - starts[0], slice(starts[0], starts[-1]))

    def take(self, rows: Ints) -> Self:
        """The given rows, where -1 gives an empty one."""
        if len(rows) > 1 and rows[0] >= 0 and (np.diff(rows) == 1).all():
            return self.block(slice(rows[0], rows[-1] + 1))
        known = rows >= 0
        return self.stretches(self.starts[rows] * known, self.starts[rows + 1] * known)

    def stretches(self, firsts: Ints, stops: Ints) -> Self:
        """One row for each stretch of events, `firsts[r]:stops[r]`."""
        starts = starts_of(stops - firsts)
        events = np.repeat(firsts - starts[:-1], stops - firsts) + np.arange(starts[-1])
        return self._select(starts, events)

    def followed_by(self, later: Self) -> Self:
        """Each row with the same row of `later` appended."""
        order = np.argsort(np.concatenate([self.rows, later.rows]), kind="stable")
        return replace(
            self,
            starts=self.starts + later.starts,
            items=np.concatenate([self.items, later.items])[order],
            weights=np.concatenate([self.weights, later.weights])[order],
            ratings=np.concatenate([self.ratings, later.ratings])[order],
            times=np.concatenate([self.times, later.times])[order],
        )

    def in_order(self) -> Self:
        """Each row by time. Equal times keep their order."""
        return self._select(self.starts, np.lexsort((self.times, self.rows)))

    def recoded(self, indices: Ints, item_count: int) -> Self:
        """In another vocabulary, where item i is `indices[i]`. Items at -1 are left out."""
        items = indices[self.items]
        return replace(self, items=items, item_count=item_count).where(items >= 0)

    def _kept(self, keep: Bools) -> tuple[Ints, Ints]:
        kept = np.flatnonzero(keep)
        return np.searchsorted(kept, self.starts), kept

    def _select(self, starts: Ints, events: Ints | Bools | slice) -> Self:
        return type(self)(
            starts,
            self.items[events],
            self.weights[events],
            self.ratings[events],
            self.times[events],
            self.item_count,
            self.like_from,
        )
