"""What time does to events and items: fading, trending and ageing."""

from dataclasses import replace

import numpy as np

from reco.arrays import Floats, Ints, starts_of
from reco.data.dataset import Dataset
from reco.data.histories import Histories

DAY = 86_400e6
TREND_SHARE = 0.02
"""Of the data's period: the half-life of a trend."""

_FAINTEST = 1e-5  # A like fades, but stays a like.
_SAMPLED_LIKES, _LEADERS = 500_000, 20


def period_days(data: Dataset) -> float:
    """Zero for data whose events have no order in time."""
    return float(np.ptp(data.events.times)) / DAY if len(data) else 0.0


def faded(data: Dataset, half_life_days: float) -> Dataset:
    """With each event's weight halved for every half-life before the last event."""
    events = data.events
    factors = _halved((events.times.max() - events.times) / DAY, half_life_days)
    return replace(data, events=replace(events, weights=events.weights * factors))


def recent(
    histories: Histories, events: float | None, days: float | None, floor: float
) -> Histories:
    """With strengths halved for so many later events, and days, down to a share of `floor`."""
    if not len(histories.items):
        return histories
    lasts = np.repeat(histories.starts[1:] - 1, histories.lengths)
    factors: Floats = np.ones(len(lasts), np.float32)
    if events:
        at = places(histories)
        factors = factors * _halved(at[lasts] - at, events)
    if days:
        factors = factors * _halved((histories.times[lasts] - histories.times) / DAY, days)
    factors = np.maximum(floor + (1 - floor) * factors, _FAINTEST)
    weights = np.expm1(factors * np.log1p(np.maximum(histories.weights, 0)))
    return replace(histories, weights=weights.astype(np.float32))


def places(histories: Histories) -> Floats:
    """Each event's position. Those of one moment have no order, so they share their middle one."""
    begins = (np.diff(histories.rows, prepend=-1) > 0) | (np.diff(histories.times, prepend=0) != 0)
    sizes = np.diff(np.append(np.flatnonzero(begins), len(begins)))
    return np.repeat(starts_of(sizes)[:-1] + (sizes - 1) / 2, sizes)


def trending(data: Dataset, half_life_days: float) -> Floats:
    """Per item, the log of its likes, each faded by its age."""
    liked = data.histories.where(data.histories.liked)
    ages = (data.events.times.max(initial=0) - liked.times) / DAY
    likes = np.bincount(liked.items, _halved(ages, half_life_days), liked.item_count)
    return np.asarray(np.log(0.1 + likes))


def popularity_half_life(data: Dataset) -> float | None:
    """In days, if fading clearly helps the leading items to foretell the latest likes."""
    histories, period = data.histories, period_days(data)
    if not period or not len(liked := np.flatnonzero(histories.liked)):
        return None
    sample = liked[:: len(liked) // _SAMPLED_LIKES + 1]
    items, times = histories.items[sample], histories.times[sample]
    cutoff = np.quantile(times, 0.98)
    earlier, ages = items[times <= cutoff], (cutoff - times[times <= cutoff]) / DAY
    later = np.bincount(items[times > cutoff], minlength=histories.item_count)

    def hits(half_life: float) -> int:
        likes = np.bincount(earlier, _halved(ages, half_life), histories.item_count)
        return int(later[np.argsort(-likes, kind="stable")[:_LEADERS]].sum())

    found = {share * period: hits(share * period) for share in (0.25, 0.06, 0.015, 0.004)}
    best, plain = max(found, key=found.__getitem__), hits(np.inf)
    clearly = found[best] - plain > max(3 * np.sqrt(found[best] + plain), 0.1 * plain)
    return best if clearly else None


def first_seen(data: Dataset) -> Ints:
    """Per item, the time of its first event. One without events is as new as the last event."""
    firsts = np.full(len(data.items), data.events.times.max(initial=0))
    np.minimum.at(firsts, data.events.items, data.events.times)
    return firsts


def _halved(ages: Floats, half_life: float) -> Floats:
    return np.asarray(np.maximum(np.exp2(-ages / half_life), _FAINTEST), np.float32)
