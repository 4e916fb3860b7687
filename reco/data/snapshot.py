"""What is remembered of accepted data, so that the next export can be compared with it."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np
from pydantic import BaseModel

from reco.arrays import Bools, Ints
from reco.data.dataset import Dataset, microseconds
from reco.data.vocabulary import Vocabulary

_MARKS = 256
_WATCHED = 128
_SHAPED_IDS = 20_000
_FUTURE = timedelta(days=2)  # Beyond any time zone, and any clock that is merely wrong.


class Mark(BaseModel):
    """How many events, and how many copies of an earlier row, there are up to a time."""

    time: int
    events: int
    copies: int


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
    rated: int
    roles: set[str]
    shapes: dict[str, dict[str, int]]
    """For users and items: how many ids have each shape, such as "-9a" for "user-12"."""
    watched: dict[str, int]
    """For a fair sample of user-item pairs, by their hashes: the time of the last event."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        events, copied = data.events, copies(data)
        rated = not np.isnan(events.ratings).all()
        return cls(
            events=len(data),
            copies=int(copied.sum()),
            all_copied=all_copied(copied),
            unusable_share=data.unusable / max(data.unusable + len(data), 1),
            future=int((events.times > microseconds(datetime.now(UTC) + _FUTURE)).sum()),
            marks=_marks(events.times, copied) if data.timed and len(data) else [],
            time_units={s.name: s.time_unit for s in data.findings.sources if s.time_unit},
            ratings=(np.nanmin(events.ratings), np.nanmax(events.ratings)) if rated else None,
            rated=int((~np.isnan(events.ratings)).sum()),
            roles={role for source in data.findings.sources for role in source.roles},
            shapes={
                "user": _shapes(data.users, events.rows),
                "item": _shapes(data.items, events.items),
            },
            watched=_watched(data),
        )


def copies(data: Dataset) -> Bools:
    """The events that equal the one before them. Equal events are always neighbours."""
    events = data.events
    same = np.ones(len(data), np.bool_)
    same[events.starts[:-1][events.lengths > 0]] = False
    for column in (events.items, events.times, events.weights, np.nan_to_num(events.ratings)):
        same[1:] &= column[1:] == column[:-1]
    return same


def all_copied(copied: Bools) -> bool:
    """Whether every distinct event comes a multiple of some number of times."""
    return bool(np.gcd.reduce(np.diff(np.append(np.flatnonzero(~copied), len(copied)))) > 1)


def _marks(times: Ints, copied: Bools) -> list[Mark]:
    ordered, repeated = np.sort(times), np.sort(times[copied])
    moments = np.unique(ordered[np.linspace(0, len(times) - 1, _MARKS).astype(np.int64)])
    counts = (np.searchsorted(among, moments, "right") for among in (ordered, repeated))
    return [Mark(time=t, events=e, copies=c) for t, e, c in zip(moments, *counts, strict=True)]


def _shapes(vocabulary: Vocabulary, indices: Ints) -> dict[str, int]:
    # Vocabularies are in the order of their hashes, so the first ids are a fair sample.
    used = np.flatnonzero(np.bincount(indices))
    sample = used[:_SHAPED_IDS]
    shapes = Counter(map(_shape, vocabulary.ids.take(sample)))
    return {shape: round(count * len(used) / len(sample)) for shape, count in shapes.items()}


def _watched(data: Dataset) -> dict[str, int]:
    hashes = data.pair_hashes
    one_in = max(len(data) // _WATCHED, 1)
    sample = np.flatnonzero(hashes <= np.uint64((2**64 - 1) // one_in))
    return dict(zip(map(str, hashes[sample]), data.events.times[sample].tolist(), strict=True))


def _shape(text: str) -> str:
    kinds = {
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    }
    padded = text.isdigit() and len(text) > 1 and text[0] == "0"
    return "09" if padded else "".join(sorted(kinds))
