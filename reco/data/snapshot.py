"""What is remembered of accepted data, so that the next export can be compared with it."""

from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reco.arrays import Bools, Ints
from reco.data.dataset import Dataset, microseconds
from reco.data.vocabulary import Vocabulary

_MARKS = 256
_WATCHED_IDS = 64
_SHAPED_IDS = 20_000
_FUTURE = timedelta(days=2)  # Beyond any time zone, and any clock that is merely wrong.


class Mark(BaseModel):
    """How many events, and how many copies of an earlier row, there are up to a time."""

    time: int
    events: int
    copies: int


class IdSummary(BaseModel):
    shapes: dict[str, int]
    """How many ids have each shape, such as "9" for digits or "-9a" for "user-12"."""
    watched: dict[str, int]
    """For a fair sample of ids, by their hashes: the time of the last event."""


class Snapshot(BaseModel):
    events: int
    copies: int
    """Rows equal to another in user, item, time, weight and rating, not counting the first."""
    all_copied: bool
    unusable_share: float
    future: int
    """Events dated after the day they were read."""
    marks: list[Mark]
    """From the first event to the last. Empty for data without time."""
    time_units: dict[str, str]
    ratings: tuple[float, float] | None
    ids: dict[str, IdSummary]

    @classmethod
    def of(cls, data: Dataset) -> Self:
        events, copied = data.events, copies(data)
        rated = not np.isnan(events.ratings).all()
        firsts = np.append(np.flatnonzero(~copied), len(data))
        return cls(
            events=len(data),
            copies=int(copied.sum()),
            all_copied=bool(np.gcd.reduce(np.diff(firsts)) > 1),
            unusable_share=data.unusable / max(data.unusable + len(data), 1),
            future=int((events.times > microseconds(datetime.now(UTC) + _FUTURE)).sum()),
            marks=_marks(events.times, copied) if data.timed and len(data) else [],
            time_units={s.name: s.time_unit for s in data.findings.sources if s.time_unit},
            ratings=(np.nanmin(events.ratings), np.nanmax(events.ratings)) if rated else None,
            ids={
                "user": _summary(data.users, events.rows, events.times),
                "item": _summary(data.items, events.items, events.times),
            },
        )


def copies(data: Dataset) -> Bools:
    """The events that equal the one before them. Equal events are always neighbours."""
    events = data.events
    same = np.ones(len(data), np.bool_)
    same[events.starts[:-1][events.lengths > 0]] = False
    for column in (events.items, events.times, events.weights, np.nan_to_num(events.ratings)):
        same[1:] &= column[1:] == column[:-1]
    return same


def _marks(times: Ints, copied: Bools) -> list[Mark]:
    ordered, repeated = np.sort(times), np.sort(times[copied])
    moments = np.unique(ordered[np.linspace(0, len(times) - 1, _MARKS).astype(np.int64)])
    counts = (np.searchsorted(among, moments, "right") for among in (ordered, repeated))
    return [Mark(time=t, events=e, copies=c) for t, e, c in zip(moments, *counts, strict=True)]


def _summary(vocabulary: Vocabulary, indices: Ints, times: Ints) -> IdSummary:
    # Vocabularies are in the order of their hashes, so the first ids are a fair sample.
    used = np.flatnonzero(np.bincount(indices))
    sample, watched = used[:_SHAPED_IDS], used[:_WATCHED_IDS]
    shapes = pd.Series([_shape(text) for text in vocabulary.ids.take(sample)]).value_counts()
    theirs = indices <= watched.max(initial=-1)
    latest = pd.Series(times[theirs]).groupby(indices[theirs]).max()
    return IdSummary(
        shapes={str(shape): round(n * len(used) / len(sample)) for shape, n in shapes.items()},
        watched=dict(zip(map(str, vocabulary.hashes[latest.index]), latest, strict=True)),
    )


def _shape(text: str) -> str:
    kinds = {
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    }
    padded = text.isdigit() and len(text) > 1 and text[0] == "0"
    return "09" if padded else "".join(sorted(kinds))
