"""Everything that a model may learn from."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Hashes, Ints, Sparse, starts_of, transposed
from reco.data.histories import Histories
from reco.data.ratings import RatingScale
from reco.data.vocabulary import Vocabulary
from reco.executor import map_blocks
from reco.kernels.events import group_by_user, pair_hashes, sort_within_users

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
    item_attributes: pd.DataFrame
    """Row i describes item i. It has no columns when there is no item table."""
    scale: RatingScale | None
    timed: bool
    repeats: bool = False
    """Whether an item that a user already took may be offered to them again."""
    rejected: pd.DataFrame = field(default_factory=pd.DataFrame, metadata={"stored": False})
    """The source's unusable rows, each with its `line` and `reason`."""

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
        scale: RatingScale | None = None,
        item_attributes: pd.DataFrame | None = None,
    ) -> Self:
        """From one entry per event, in any order."""
        count, timed = len(user_indices), times is not None
        user_indices = np.asarray(user_indices, np.int32)
        item_indices = np.asarray(item_indices, np.int32)
        weights = np.asarray(np.ones(count, np.float32) if weights is None else weights, np.float32)
        ratings = np.asarray(np.full(count, np.nan) if ratings is None else ratings, np.float32)
        times = np.asarray(np.zeros(count, np.int64) if times is None else times, np.int64)
        scale = scale or RatingScale.of(ratings)

        starts = starts_of(np.bincount(user_indices, minlength=len(users)))
        order = group_by_user(user_indices, starts)
        keys = times, pair_hashes(user_indices, item_indices, users.hashes, items.hashes)

        def sort(block: slice) -> None:
            sort_within_users(order, starts[block.start : block.stop + 1], *keys, weights, ratings)

        map_blocks(sort, len(users), 4096)
        columns = item_indices[order], weights[order], ratings[order], times[order]
        events = Histories(starts, *columns, len(items), scale.like_from if scale else 0.0)
        if item_attributes is None:
            item_attributes = pd.DataFrame(index=pd.RangeIndex(len(items)))
        return cls(users, items, events, item_attributes, scale, timed)

    def __len__(self) -> int:
        return len(self.events.items)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self):,} events, {len(self.users):,} users, {len(self.items):,} items)"
        )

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
        for array in (
            self.users.hashes,
            self.items.hashes,
            events.starts,
            events.items,
            events.weights,
        ):
            digest.update(array.data)
        if self.timed:
            digest.update(events.times.data)
        if self.scale:  # NaN has many bit patterns.
            digest.update(np.where(np.isnan(events.ratings), np.inf, events.ratings).data)
        digest.update(self.item_attributes.sort_index(axis=1).to_json(orient="split").encode())
        return digest.hexdigest()[:16]

    def to_frame(self) -> pd.DataFrame:
        """The events, with `timestamp` and `rating` columns if the data has them."""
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
        return frame

    def where(self, keep: Bools) -> Self:
        """Only the kept events, with the same vocabularies."""
        return replace(self, events=self.events.where(keep))


def moment(microseconds: int) -> datetime:
    return EPOCH + int(microseconds) * MICROSECOND


def microseconds(when: datetime) -> int:
    return (when - EPOCH) // MICROSECOND
