"""Everything that a model may learn from."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Hashes, Ints, Sparse, sparse, transposed
from reco.data.attributes import content_of
from reco.data.findings import WEIGHTLESS, Findings
from reco.data.histories import Histories
from reco.data.ratings import RatingScale
from reco.data.vocabulary import Vocabulary
from reco.executor import in_parallel, map_blocks
from reco.kernels.events import group_events, pair_hashes, sort_within_users

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Events coded as integers. The same events in any order give the same dataset."""

    users: Vocabulary
    items: Vocabulary
    """The catalogue, which includes items that have attributes and no events."""
    events: Histories
    """The whole log, one row per user."""
    scale: RatingScale | None
    timed: bool
    context: pd.DataFrame
    """Row n describes the occasion of event n, in categories. It may have no columns."""
    baskets: Hashes | None
    """Per event, a number for its order, or 0."""
    item_attributes: pd.DataFrame
    """Row i describes item i. It has no columns when there is no item table."""
    user_attributes: pd.DataFrame
    friends: "Sparse | None" = None
    """Users by users, with a one in a user's row for each of their friends."""
    repeats: bool = False
    """Whether an item that a user already took may be offered to them again."""
    rejected: pd.DataFrame = field(default_factory=pd.DataFrame, metadata={"stored": False})
    """The unusable rows of events, each with its `source`, `line` and `reason`."""
    findings: Findings = field(default_factory=Findings, metadata={"stored": False})

    @classmethod
    def build(
        cls,
        users: Vocabulary,
        items: Vocabulary,
        user_indices: Ints,
        item_indices: Ints,
        *,
        weights: Floats | None = None,
        ratings: Floats | None = None,
        times: Ints | None = None,
        baskets: Hashes | None = None,
        context: pd.DataFrame | None = None,
        scale: RatingScale | None = None,
    ) -> Self:
        """From one entry per event, in any order."""
        count, timed = len(user_indices), times is not None
        stated = item_indices, weights, ratings, times
        given = [n for n, column in enumerate(stated) if column is not None]
        user_indices = np.asarray(user_indices, np.int32)
        item_indices = np.asarray(item_indices, np.int32)
        weights = np.asarray(np.ones(count, np.float32) if weights is None else weights, np.float32)
        ratings = np.asarray(np.full(count, np.nan) if ratings is None else ratings, np.float32)
        times = np.asarray(np.zeros(count, np.int64) if times is None else times, np.int64)
        context = _no_columns(count) if context is None else context
        scale = scale or RatingScale.of(ratings)

        (starts, order), pairs = in_parallel(
            partial(group_events, user_indices, len(users)),
            partial(pair_hashes, user_indices, item_indices, users.hashes, items.hashes),
        )
        keys = times if timed else pairs.view(np.int64)
        tie_breaks = pairs, weights, ratings, _occasion_hashes(context, baskets)
        columns: list[Any] = [item_indices, weights, ratings, times]
        # A column that was not given is the same in any order.
        ordered = [np.empty_like(one) if n in given else one for n, one in enumerate(columns)]

        def sort(block: slice) -> None:
            sort_within_users(order, starts[block.start : block.stop + 1], keys, tie_breaks)
            events = slice(starts[block.start], starts[block.stop])
            for n in given:
                columns[n].take(order[events], out=ordered[n][events], mode="clip")

        map_blocks(sort, len(users), 4096)
        item_indices, weights, ratings, times = ordered
        like_from = scale.like_from if scale else 0.0
        return cls(
            users,
            items,
            Histories(starts, item_indices, weights, ratings, times, len(items), like_from),
            scale,
            timed,
            _rows(context, order),
            None if baskets is None else baskets[order],
            _no_columns(len(items)),
            _no_columns(len(users)),
        )

    def __len__(self) -> int:
        return len(self.events.items)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self):,} events, {len(self.users):,} users, {len(self.items):,} items)"
        )

    @property
    def rejected_by_reason(self) -> dict[str, int]:
        counts = self.rejected.get("reason", pd.Series()).value_counts()
        return {str(reason): int(count) for reason, count in counts.items()}

    @property
    def rejections(self) -> str:
        return ", ".join(
            f"{reason}: {count:,}" for reason, count in self.rejected_by_reason.items()
        )

    @property
    def unusable(self) -> int:
        """How many rows were rejected for a fault."""
        return len(self.rejected) - self.rejected_by_reason.get(WEIGHTLESS, 0)

    @cached_property
    def histories(self) -> Histories:
        """Each user's events with repeats merged."""
        return self.events.merged()

    @property
    def strengths(self) -> Sparse:
        """Users by items: how much each user likes each item."""
        return self.histories.strengths

    @cached_property
    def strengths_by_item(self) -> Sparse:
        return transposed(self.strengths)

    @property
    def lasting_likes(self) -> Bools:
        """The events that are likes, of items that no return or later rating has taken back."""
        events, merged = self.events, self.histories
        if merged.liked.all():
            return events.liked
        return events.liked & events.among(merged.where(merged.liked))

    @property
    def pair_hashes(self) -> Hashes:
        """Per event, a number that depends only on the ids of its user and item."""
        events = self.events
        return pair_hashes(events.rows, events.items, self.users.hashes, self.items.hashes)

    @property
    def first_event(self) -> datetime | None:
        return moment(self.events.times.min()) if self.timed and len(self) else None

    @property
    def last_event(self) -> datetime | None:
        return moment(self.events.times.max()) if self.timed and len(self) else None

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal content, whatever the source and the order of its rows."""
        digest = hashlib.sha256(repr((self.scale, self.timed, self.repeats)).encode())
        events = self.events
        ids = self.users.hashes, self.items.hashes
        for array in (*ids, events.starts, events.items, events.weights):
            digest.update(array.data)
        if self.timed:
            digest.update(events.times.data)
        if self.scale:  # NaN has many bit patterns.
            digest.update(np.where(np.isnan(events.ratings), np.inf, events.ratings).data)
        if self.baskets is not None:
            digest.update(self.baskets.data)
        if self.friends is not None:
            digest.update(self.friends.indptr.tobytes() + self.friends.indices.tobytes())
        for table in (self.context, self.item_attributes, self.user_attributes):
            digest.update(b"table".join([b"", *content_of(table), b""]))
        return digest.hexdigest()[:16]

    def to_frame(self) -> pd.DataFrame:
        """The events, with `timestamp`, `rating` and context columns if the data has them."""
        events = self.events
        frame = pd.DataFrame(
            {
                "user": self.users.ids.take(events.rows),
                "item": self.items.ids.take(events.items),
                "weight": events.weights,
            }
        )
        if self.timed:
            frame["timestamp"] = pd.DatetimeIndex(events.times.view("datetime64[us]"), tz="UTC")
        if self.scale:
            frame["rating"] = events.ratings
        for name in self.context.columns:
            frame[f"{name}_2" if name in frame else name] = self.context[name]
        return frame

    def occasions(self, events: Ints) -> pd.DataFrame | None:
        """The context of these events, with their `timestamp`. None if nothing is known of it."""
        table = _rows(self.context, events)
        if self.timed:
            table["timestamp"] = self.events.times[events].view("datetime64[us]")
        return table if len(table.columns) else None

    def with_events(self, events: Histories) -> Self:
        """With other events for the same users, of which no context is known."""
        return replace(self, events=events, context=_no_columns(len(events.items)), baskets=None)

    def with_users(self, ids: "pd.Index[str]", events: Histories) -> Self:
        """With further users and their events, which take the time of the first event."""
        users, friends = Vocabulary(self.users.ids.append(ids)), self.friends
        if friends is not None:
            starts = np.pad(friends.indptr, (0, len(ids)), "edge")
            friends = sparse(starts, friends.indices, friends.data, len(users))
        first = np.full_like(events.times, self.events.times.min() if len(self) else 0)
        return replace(
            self.with_events(Histories.stacked([self.events, replace(events, times=first)])),
            users=users,
            user_attributes=self.user_attributes.reindex(pd.RangeIndex(len(users))),
            friends=friends,
            baskets=None if self.baskets is None else np.pad(self.baskets, (0, len(first))),
            context=self.context.reindex(pd.RangeIndex(len(self) + len(first))),
        )

    def where(self, keep: Bools) -> Self:
        """Only the kept events, with the same vocabularies."""
        baskets = None if self.baskets is None else self.baskets[keep]
        context = _rows(self.context, np.flatnonzero(keep))
        return replace(self, events=self.events.where(keep), context=context, baskets=baskets)


def _no_columns(rows: int) -> pd.DataFrame:
    return pd.DataFrame(index=pd.RangeIndex(rows))


def _rows(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return frame.take(rows).reset_index(drop=True) if len(frame.columns) else _no_columns(len(rows))


def _occasion_hashes(context: pd.DataFrame, baskets: Hashes | None) -> Hashes:
    """Per event, a number that depends only on its context and its basket."""
    numbers = np.zeros(len(context), np.uint64) if baskets is None else baskets
    if not len(context.columns):
        return numbers
    hashes = pd.util.hash_pandas_object(context.sort_index(axis=1), index=False)
    return np.asarray(numbers + hashes.to_numpy(np.uint64), np.uint64)


def moment(microseconds: int) -> datetime:
    return EPOCH + int(microseconds) * MICROSECOND


def microseconds(when: datetime) -> int:
    return (when - EPOCH) // MICROSECOND
