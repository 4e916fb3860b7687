"""How the data, the champion and the served lists are doing."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from math import nan

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, func, select

from reco.data.dataset import Dataset
from reco.data.reading.load import read_dataset
from reco.evaluation.estimates import paired_difference
from reco.evaluation.evaluate import evaluate_model
from reco.experiments.drift import (
    WEEK,
    WEEKS,
    Signal,
    concentration,
    data_signals,
    judged,
    judged_count,
)
from reco.feedback import tables
from reco.feedback.outcomes import Outcomes
from reco.feedback.store import EventStore, now
from reco.ops.feedback import existing_store, with_stored
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.recommender.recommender import Recommender
from reco.report.monitoring import Monitoring

_SAMPLED_LISTS = 20_000
_MOST_CREEP = 0.2
_lists = tables.lists.c


def monitor(registry: Registry, settings: Settings) -> Monitoring:
    version, store = registry.version("champion"), existing_store(registry.project, settings)
    model, data = registry.load(version), read_dataset(settings.data)
    if store:
        data = with_stored(data, store, settings, now())[1]
    age, limit = (datetime.now(UTC) - version.created) / timedelta(1), settings.monitor.max_age_days
    signals = [
        Signal(
            name="model age in days",
            value=age,
            breach=age > limit,
            detail=f"The limit is {limit:g}.",
        )
    ]
    if data.timed and len(data):
        signals += [_quality(model, data), *data_signals(data, now())]
    if store:
        signals += served_signals(store, settings, len(model.items), now())
    return Monitoring(champion=version.number, timed=data.timed, signals=signals)


def served_signals(
    store: EventStore, settings: Settings, catalogue: int, end: int
) -> Iterator[Signal]:
    outcomes = Outcomes(store, settings.data.weights)
    ours = _lists.model == settings.registered_name
    weeks = [
        ours & (_lists.time > end - (back + 1) * WEEK) & (_lists.time <= end - back * WEEK)
        for back in reversed(range(WEEKS))
    ]
    # Each week's lists get as long for their events as the latest week's have had.
    ends = (end - back * WEEK for back in reversed(range(WEEKS)))
    found = [
        outcomes.by(["placement"], week, until) for week, until in zip(weeks, ends, strict=True)
    ]
    if not any(map(len, found)):
        return
    shown = [float(week["impressions"].sum()) for week in found]
    began = int(np.flatnonzero([len(week) for week in found])[0]) + 1  # That week may be a part.
    yield judged_count("impressions in a week", shown[min(began, WEEKS - 1) :], 0.25, "down")
    for name in sorted({name for week in found for name in week["placement"]}):
        own = [week[week["placement"] == name] for week in found]
        expected = _shares([pd.concat(own)], "clicks")[0] * own[-1]["impressions"].sum()
        yield judged(f"click-through of {name}", _shares(own, "clicks"), 0.15, "down", expected)
    yield judged("fallback share", _shares(found, "fallbacks"), 0.1, "up")
    history = [_concentration(store, week, catalogue) for week in weeks]
    signal = judged("concentration of exposure", history, 0.1, "up")
    # A feedback loop creeps, so that no week stands out from those before it.
    known = [value for value in history if value == value]
    if signal.usual == signal.usual and signal.value - np.mean(known[:2]) > _MOST_CREEP:
        signal.breach, signal.detail = True, f"It has risen from {np.mean(known[:2]):.2f}."
    yield signal


def _quality(model: Recommender, data: Dataset) -> Signal:
    """Against what is popular, on the same users, since NDCG itself varies with the period."""
    later, name = data.where(data.events.times > model.now), "NDCG@10 since training"
    ours, plain = (
        evaluate_model(one, later, full=False).per_user["ndcg"].to_numpy()
        for one in (model, replace(model, scorer=model.fallback))
    )
    if not len(ours):
        return Signal(name=name, value=nan, detail="No like is later than the champion's data.")
    gain = paired_difference(ours, plain)
    detail = f"{gain} over what is popular, on {len(ours):,} users."
    return Signal(name=name, value=ours.mean(), breach=gain.high < 0, detail=detail)


def _shares(weeks: list[pd.DataFrame], column: str) -> list[float]:
    return [week[column].sum() / (week["impressions"].sum() or nan) for week in weeks]


def _concentration(store: EventStore, week: ColumnElement[bool], catalogue: int) -> float:
    # Request ids end in random digits, so the first by those are a sample.
    sample = (
        select(_lists["items"])
        .where(week)
        .order_by(func.substr(_lists.request_id, 28))
        .limit(_SAMPLED_LISTS)
    )
    counts = Counter(item for text in store.frame(sample)["items"] for item in json.loads(text))
    return concentration(np.array(list(counts.values())), catalogue)
