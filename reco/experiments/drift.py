"""Whether the latest week stands out from those before it. Whole weeks hide a weekly rhythm."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isnan, nan, sqrt
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

from reco.arrays import Bools, Floats, Ints
from reco.data.dataset import Dataset
from reco.data.timing import DAY, first_seen
from reco.evaluation.estimates import Number

WEEK = int(7 * DAY)
WEEKS = 9
"""The latest, and those that it is compared with."""

_FEWEST_WEEKS = 3
_FALSE_ALARMS = 0.01
_ITEM_GROUPS = 50
_ENOUGH_EVENTS = 100
_STRAY_DATES = 2


class Signal(BaseModel):
    name: str
    value: Number
    usual: Number = nan
    """NaN while there is too little to compare with."""
    breach: bool = False
    history: list[Number] = []
    """By week, the oldest first."""
    detail: str = ""


def judged(
    name: str,
    history: Sequence[float],
    least: float,
    side: Literal["up", "down", "either"] = "either",
    events: float | None = None,
) -> Signal:
    """The last value is a breach if it lies outside the earlier ones' 99% prediction interval,
    and `least` or more from their mean. With much data, any change would be significant.

    For a count or a rate, `events` is how many a usual week would bring, and `least` is a share.
    """
    signal = Signal(name=name, value=history[-1] if history else nan, history=list(history))
    earlier = np.array([value for value in history[:-1] if not isnan(value)])
    if len(earlier) < _FEWEST_WEEKS:
        signal.detail = f"It takes {_FEWEST_WEEKS} earlier weeks to compare with."
        return signal
    signal.usual = usual = float(earlier.mean())
    change = signal.value - usual
    size = {"up": change, "down": -change, "either": abs(change)}[side]
    noise = earlier.std(ddof=1) * sqrt(1 + 1 / len(earlier))
    usual_reach = noise * stdtrit(len(earlier) - 1, 1 - _FALSE_ALARMS / 2)
    signal.breach = bool(size > max(usual_reach, least * (1 if events is None else usual)))
    # A fall widens the interval, as does one odd week, so a deep one is a breach in any case.
    if events is not None and events >= _ENOUGH_EVENTS:
        collapsed = signal.value < 0.5 * earlier.min()
        slid = max(signal.value, earlier[-1]) < 0.65 * earlier[:_FEWEST_WEEKS].min()
        signal.breach |= bool(collapsed or slid)
    return signal


def judged_count(
    name: str, counts: Sequence[float], least: float, side: Literal["down", "either"] = "either"
) -> Signal:
    return judged(name, counts, least, side, events=float(np.median(counts)) if counts else 0)


def data_signals(data: Dataset, now: int) -> Iterator[Signal]:
    """Weeks are counted back from the last event, stray dates aside. Only whole ones count."""
    events, times = data.events, data.events.times
    ordered = np.sort(times[times <= now])[_STRAY_DATES:-_STRAY_DATES]
    start, end = (int(ordered[0]), int(ordered[-1])) if len(ordered) else (now, now)
    ages, whole = end - times, (end - start) // WEEK
    weeks = [ages // WEEK == back for back in reversed(range(min(whole, WEEKS)))]
    yield judged_count("events in a week", [int(week.sum()) for week in weeks], 0.25)
    if (times % int(DAY)).any():  # With dates alone, nothing tells whether the last day is whole.
        in_day = ages % WEEK < DAY
        yield judged_count("events in a day", [int((week & in_day).sum()) for week in weeks], 0.4)

    shifts = [_shift(events.items[a], events.items[b]) for a, b in pairwise(weeks)]
    yield judged("shift in popular items", shifts, 0.1, "up")
    if data.scale:
        rated = [events.ratings[week & ~np.isnan(events.ratings)] for week in weeks]
        span = data.scale.high - data.scale.low
        yield judged("mean rating", list(map(_mean, rated)), 0.05 * span)

    # In the first weeks of a log everyone is new.
    settled = weeks[max(len(weeks) + 2 - whole, 0) :]
    firsts = {"users": times[events.starts[events.rows]], "items": first_seen(data)[events.items]}
    for what, first in firsts.items():
        new = (end - first) // WEEK == ages // WEEK
        shares = [_mean(new[week]) for week in settled]
        yield judged(f"share of events with new {what}", shares, 0.1)


def concentration(counts: Ints, catalogue: int) -> float:
    """The share of impressions that go to the most shown hundredth of the items, at least ten."""
    top = np.sort(counts)[-max(catalogue // 100, 10) :]
    return float(top.sum() / counts.sum()) if len(counts) else nan


def _mean(values: "Floats | Bools") -> float:
    return float(values.mean()) if len(values) else nan


def _shift(before: Ints, after: Ints) -> float:
    """The share of events that would have to move to other items (total variation).

    The leading items count singly, and the rest as one, or a long tail's chance would be all.
    """
    if not (len(before) and len(after)):
        return nan
    width = max(before.max(), after.max()) + 1
    first, second = (np.bincount(items, minlength=width) / len(items) for items in (before, after))
    changes = (second - first)[np.argsort(first + second)[-_ITEM_GROUPS:]]
    return float(np.abs(changes).sum() + abs(changes.sum())) / 2
