import numpy as np
import pandas as pd
import pytest

import reco
from reco.experiments.drift import data_signals, judged_count
from support import EFFORT, assert_rate

DAY = 86_400


def stream(seed, per_day=300, days=80, growth=0.0):
    """Weekends are three times as busy, with other tastes. It ends at any hour of the week."""
    rng = np.random.default_rng(seed)
    day = np.arange(days)
    weekend = day % 7 >= 5
    day = np.repeat(
        day,
        rng.poisson(
            per_day * (1 + 2 * weekend) * (1 + growth) ** (day / 7) * rng.lognormal(0, 0.1, days)
        ),
    )
    size, weekend = len(day), weekend[day]
    events = pd.DataFrame(
        {
            "user": np.where(
                rng.random(size) < 0.1,
                10**6 + np.arange(size),
                rng.integers(per_day * 2, size=size),
            ),
            "item": (rng.zipf(1.3, size) + 7 * weekend) % 500,
            "rating": rng.integers(1 + weekend, 6),
            "timestamp": 1_700_006_400 + day * DAY + (rng.beta(4, 2, size) * DAY).astype(int),
        }
    )
    return events[events["timestamp"] < events["timestamp"].max() - rng.integers(7 * DAY)]


def breaches(events):
    return {signal.name for signal in data_signals(reco.load(events), 2 * 10**15) if signal.breach}


@pytest.mark.simulation
@pytest.mark.parametrize(("per_day", "growth"), [(20, 0), (300, 0), (100, 0.05)])
def test_a_stable_stream_with_a_weekly_rhythm_is_not_flagged(per_day, growth):
    alarms = [bool(breaches(stream(seed, per_day, growth=growth))) for seed in range(20 * EFFORT)]
    assert_rate(
        f"False alarms at {per_day} events a day, growing {growth:.0%} a week", alarms, high=0.03
    )


def changed(events, days, **columns):
    late = events["timestamp"] > events["timestamp"].max() - days * DAY
    return pd.concat([events[~late], events[late].assign(**columns).dropna()])


def every_other(events):
    return np.arange(len(events)) % 2 > 0


@pytest.mark.parametrize(
    ("name", "days", "columns"),
    [
        ("events in a week", 7, {"lost": lambda e: np.where(every_other(e), np.nan, 1)}),
        ("events in a day", 1, {"lost": lambda e: np.where(np.arange(len(e)) % 5, np.nan, 1)}),
        ("shift in popular items", 7, {"item": lambda e: e["item"].mask(every_other(e), 77)}),
        ("mean rating", 7, {"rating": lambda e: np.maximum(e["rating"] - every_other(e), 1)}),
        (
            "share of events with new users",
            7,
            {"user": lambda e: e["user"] + 10**7 * every_other(e)},
        ),
        (
            "share of events with new items",
            7,
            {"item": lambda e: e["item"] + 10**4 * every_other(e)},
        ),
    ],
)
def test_planted_drift_is_flagged(name, days, columns):
    for seed in range(3):
        assert name in breaches(
            changed(stream(seed), days, **columns)[["user", "item", "rating", "timestamp"]]
        )


@pytest.mark.parametrize(
    "counts", [1000 * 0.9 ** np.arange(9), [1000, 1000, 3000, 1000, 0], [500, 560, 450, 0]]
)
def test_a_slide_or_a_collapse_is_flagged_however_wide_the_interval(counts):
    assert judged_count("events", list(counts), 0.25).breach


def test_a_stray_date_is_no_drift():
    events = stream(0)
    assert not breaches(pd.concat([events, events[:2].assign(timestamp=[10**9, 1_900_000_000])]))


@pytest.mark.parametrize("days", [8, 20, 30])
def test_a_short_log_is_not_judged(days):
    assert not breaches(changed(stream(0, days=days), 2, item=1))
