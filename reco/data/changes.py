"""How data differs from the last accepted data, in ways that growth and rolling never cause.

With timestamps, only the period that both cover is compared, so later events cannot matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reco.data.dataset import Dataset, moment
from reco.data.snapshot import Mark, Snapshot, all_copied, copies

_FEWEST_EVENTS, _FEWEST_WATCHED = 30, 16


@dataclass(frozen=True)
class Change:
    """A measure that sound data keeps at or under `most`."""

    check: str
    value: float
    most: float
    message: str


def changes(data: Dataset, new: Snapshot, old: Snapshot | None) -> Iterator[Change]:
    if new.marks:
        yield Change(
            "no event lies in the future",
            new.future,
            old.future if old else 0,
            f"{new.future:,} events are dated in the future, up to {_day(new.marks[-1].time)}.",
        )
    if old is None or old.events < _FEWEST_EVENTS or not new.events:
        return
    yield from _changed_columns(new, old)
    yield from _changed_ids(data, new, old)
    yield Change(
        "rows are not all duplicated",
        new.all_copied,
        old.all_copied,
        "Every row now comes more than once.",
    )
    if old.marks and new.marks:
        yield from _changed_period(data, new, old)
    else:
        yield from _changed_size(new, old)


def _changed_columns(new: Snapshot, old: Snapshot) -> Iterator[Change]:
    yield Change(
        "rows are as usable as before",
        new.unusable_share - old.unusable_share,
        0.25,
        f"{new.unusable_share:.0%} of the rows are unusable, up from {old.unusable_share:.0%}.",
    )
    for what, had, has in (
        ("timestamps", old.marks, new.marks),
        ("ratings", old.ratings, new.ratings),
    ):
        yield Change(f"{what} are still there", not has, not had, f"The {what} are gone.")
    for role in sorted(old.roles & {"event", "weight"}):
        message = f"The {role} column is gone, so all events would count alike."
        yield Change(f"the {role} column is still there", role not in new.roles, 0, message)
    if old.rated and new.rated:
        yield Change(
            "events are rated as before",
            1 - new.rated / (old.rated * min(new.events / old.events, 1)),
            0.5,
            f"Only {new.rated:,} events have a rating, down from {old.rated:,}.",
        )
    if old.time_units and new.time_units:
        before, now = (" and ".join(sorted(set(one.time_units.values()))) for one in (old, new))
        message = f"The time unit changed from {before} to {now}."
        yield Change("the time unit is the same", before != now, 0, message)
    if old.ratings and new.ratings:
        (low, high), (new_low, new_high) = old.ratings, new.ratings
        # The low end is rare, so it may first turn up late.
        shift = max(abs(new_high - high), abs(new_low - low) / 3)
        yield Change(
            "the rating scale is the same",
            shift,
            0.18 * (high - min(low, 1)),
            f"The rating scale changed: it was {low:g} to {high:g}, "
            f"and is {new_low:g} to {new_high:g}.",
        )


def _changed_ids(data: Dataset, new: Snapshot, old: Snapshot) -> Iterator[Change]:
    for role, vocabulary, indices in (
        ("user", data.users, data.events.rows),
        ("item", data.items, data.events.items),
    ):
        before, now = old.shapes[role], new.shapes[role]
        familiar = sum(count for shape, count in now.items() if shape in before)
        strange = 1 - familiar / min(sum(before.values()), sum(now.values()))
        used = np.flatnonzero(np.bincount(indices))
        yield Change(
            f"{role} ids have the same format",
            strange,
            0.5,
            f"The {role} ids changed their format: most of the former ones are gone. "
            f"They are now such as {', '.join(vocabulary.ids.take(used[:3]))}.",
        )
    start = _start(new) if new.marks and old.marks else -np.inf
    due = np.array([int(key) for key, time in old.watched.items() if time > start], np.uint64)
    if len(due) >= _FEWEST_WATCHED:
        yield Change(
            "earlier events have the same ids",
            1 - pd.Index(due).isin(data.pair_hashes[data.pair_hashes <= due.max()]).mean(),
            0.9,
            "The earlier events have other ids now. Were they renumbered, or two columns swapped?",
        )


def _start(snapshot: Snapshot) -> int:
    """Near the first event, but past any stray date."""
    return snapshot.marks[min(1, len(snapshot.marks) - 1)].time


def _changed_period(data: Dataset, new: Snapshot, old: Snapshot) -> Iterator[Change]:
    first, old_first, last = _start(new), _start(old), new.marks[-1].time
    cut_off = old.events - next((m.events for m in old.marks if m.time > last), old.events)
    yield Change(
        "the latest events are still there",
        cut_off / old.events,
        0.005,
        f"The export looks truncated: it ends on {_day(last)}, "
        f"and the last one on {_day(old.marks[-1].time)}.",
    )
    # A window rolls by time or by count, so it does not shrink in both.
    spans = last - first + 1, old.marks[-1].time - old_first + 1
    yield Change(
        "the earlier events are still there",
        min(1 - spans[0] / spans[1], 1 - new.events / old.events) * (first > old_first),
        0.2,
        f"The export looks truncated: it has {new.events:,} events from {_day(first)} on, and "
        f"the last one had {old.events:,} from {_day(old_first)} on.",
    )

    copied = copies(data)
    later = copied[data.events.times > old.marks[-1].time]
    yield Change(
        "later rows are not all duplicated",
        all_copied(later) and (~later).sum() >= _FEWEST_EVENTS,
        old.all_copied,
        "Every new row comes more than once.",
    )

    nothing = Mark(time=new.marks[0].time - 1, events=0, copies=0)
    rolled = first > old_first
    start = next((m for m in old.marks if m.time >= first), old.marks[-1]) if rolled else nothing
    end = old.marks[-1]
    had, had_copies = end.events - start.events, end.copies - start.copies
    if had < _FEWEST_EVENTS:
        return
    shared = (data.events.times > start.time) & (data.events.times <= end.time)
    has, has_copies = int(shared.sum()), int(copied[shared].sum())
    period = f"From {_day(max(start.time, old.marks[0].time))} to {_day(end.time)}"
    yield Change(
        "no events were lost",
        1 - has / had,
        0.1,
        f"The export looks truncated. {period} it has {has:,} events; the last one had {had:,}.",
    )
    yield Change(
        "no rows were duplicated",
        has_copies / max(has, 1) - had_copies / had,
        0.05,
        f"Rows look duplicated. {period}, {has_copies:,} are copies, up from {had_copies:,}.",
    )


def _changed_size(new: Snapshot, old: Snapshot) -> Iterator[Change]:
    yield Change(
        "no events were lost",
        1 - new.events / old.events,
        0.2,
        f"The export looks truncated: it has {new.events:,} events, the last one {old.events:,}.",
    )
    # Without time a repeat looks like a copy, and a log of repeats gains more as it grows.
    if old.copies < 0.01 * old.events and new.events - new.copies < 2 * old.events:
        yield Change(
            "no rows were duplicated",
            new.copies / new.events,
            0.2,
            f"Rows look duplicated: {new.copies:,} are copies, up from {old.copies:,}.",
        )


def _day(time: int) -> str:
    return f"{moment(time):%Y-%m-%d}"
