"""Whether the latest week stands out from those before it. Whole weeks hide a weekly rhythm."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import nan, sqrt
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
    relative: bool = False,
) -> Signal:
    """The last value is a breach if it lies outside the earlier ones' 99% prediction interval,
    and `least` or more from their mean. With much data, any change would be significant."""
    signal = Signal(name=name, value=history[-1] if history else nan, history=list(history))
    earlier = np.array([value for value in history[:-1] if value == value])
    if len(earlier) < _FEWEST_WEEKS:
        signal.detail = f"It takes {_FEWEST_WEEKS} earlier weeks to compare with."
        return signal
    signal.usual = usual = float(earlier.mean())
    change = signal.value - usual
    size = {"up": change, "down": -change, "either": abs(change)}[side]
    noise = earlier.std(ddof=1) * sqrt(1 + 1 / len(earlier))
    usual_reach = noise * stdtrit(len(earlier) - 1, 1 - _FALSE_ALARMS / 2)
    signal.breach = bool(size > max(usual_reach, least * (usual if relative else 1)))
    return signal


def data_signals(data: Dataset) -> Iterator[Signal]:
    """Weeks are counted back from the last event. Only whole ones count."""
    events, times = data.events, data.events.times
    end = int(times.max())
    count = int(min((end - times.min()) // WEEK, WEEKS))
    ages = end - times
    weeks = [ages // WEEK == back for back in reversed(range(count))]
    yield judged("events in a week", [int(week.sum()) for week in weeks], 0.25, relative=True)
    if (times % int(DAY)).any():  # With dates alone, nothing tells whether the last day is whole.
        in_day = ages % WEEK < DAY
        days = [int((week & in_day).sum()) for week in weeks]
        yield judged("events in a day", days, 0.4, relative=True)

    shifts = [_shift(events.items[a], events.items[b]) for a, b in pairwise(weeks)]
    yield judged("shift in popular items", shifts, 0.1, "up")
    if data.scale:
        rated = [events.ratings[week & ~np.isnan(events.ratings)] for week in weeks]
        yield judged(
            "mean rating", list(map(_mean, rated)), 0.05 * (data.scale.high - data.scale.low)
        )

    # In the first weeks of a log everyone is new.
    settled = weeks[max(count + 2 - int((end - times.min()) // WEEK), 0) :]
    firsts = {"users": times[events.starts[events.rows]], "items": first_seen(data)[events.items]}
    for what, first in firsts.items():
        new = (end - first) // WEEK == ages // WEEK
        yield judged(
            f"share of events with new {what}", [_mean(new[week]) for week in settled], 0.1
        )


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
