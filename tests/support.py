"""Data with a planted answer, and models that misbehave."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.model import Model, installed_models, model_kinds
from reco.core.scorer import Scorer
from reco.ops.stack import free_port as free_port

KINDS = sorted(
    kind
    for kind, cls in model_kinds().items()
    if (cls.__module__.startswith("reco.") or cls in installed_models()) and kind != "auto"
)
GENRES = ["western", "musical", "horror", "comedy", "mystery", "romance"]
EFFORT = int(os.environ.get("RECO_TEST_EFFORT", "1"))
"""Multiplies the examples of property tests and the trials of simulations."""
BIN = Path(sys.executable).parent


def planted_events(users=240, per_user=10, seed=0):
    """Each user keeps to one genre of 20 items. All are equally popular."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"{GENRES[user % len(GENRES)]}{item}")
        for user in range(users)
        for item in rng.choice(20, per_user, replace=False)
    ]
    events = pd.DataFrame(rows, columns=["user", "item"])
    return events.assign(timestamp=1_700_000_000 + 3600 * rng.permutation(len(events)))


def planted_items():
    rows = [(f"{genre}{n}", f"Film {genre}{n}", genre) for genre in GENRES for n in range(20)]
    return pd.DataFrame(rows, columns=["item", "title", "genre"])


def genre_of(item):
    return item.rstrip("0123456789")


def planted_ratings(users=240):
    """The planted events as top ratings, and for each user low ratings of five other items."""
    liked, rng = planted_events(users), np.random.default_rng(1)
    disliked = [
        (f"u{user}", f"{GENRES[(user + step) % len(GENRES)]}{rng.integers(20)}")
        for user in range(users)
        for step in range(1, 6)
    ]
    others = pd.DataFrame(disliked, columns=["user", "item"])
    others["timestamp"] = rng.choice(liked["timestamp"], len(others))
    return pd.concat([liked.assign(rating=5), others.assign(rating=1)], ignore_index=True)


def planted_sides(users=240):
    """An item table with vectors, a user table and friends, all of which betray the genre."""
    items, numbers = planted_items(), np.arange(users)
    noise = np.random.default_rng(2).normal(0, 0.1, (len(items), len(GENRES)))
    items["vector"] = list(np.eye(len(GENRES)).repeat(20, axis=0) + noise)
    names = pd.Series([f"u{user}" for user in numbers])
    people = pd.DataFrame({"user": names, "club": np.array(GENRES)[numbers % len(GENRES)]})
    friends = [(names[n], names[(n + 6 * step) % users]) for n in numbers for step in (1, 2, 3)]
    return {
        "items": items,
        "users": people,
        "friends": pd.DataFrame(friends, columns=["user", "friend"]),
    }


def assert_rate(name, outcomes, low=0.0, high=1.0):
    """Within the bounds, give or take three of the simulation's own standard errors."""
    rate, trials = np.mean(outcomes), len(outcomes)
    print(f"\n{name}: {rate:.1%} of {trials:,}")
    low, high = (p + sign * 3 * np.sqrt(p * (1 - p) / trials) for p, sign in ((low, -1), (high, 1)))
    assert low <= rate <= high


def equipped(events):
    """With whatever any model needs, none of which tells anything."""
    events = events.assign(**{"rating": 5, "timestamp": 1} | dict(events))
    items, users = (events[[role]].drop_duplicates() for role in ("item", "user"))
    items = items.assign(title="some thing", vector=[[1.0, 0.5]] * len(items))
    friends = users.assign(friend="someone")
    return reco.load(events, items, users=users.assign(club="none"), friends=friends)


def dataset(rows, columns=("user", "item")):
    return equipped(pd.DataFrame(rows, columns=list(columns)))


@dataclass(frozen=True, eq=False)
class Flat(Scorer):
    value: float

    def score(self, queries):
        return np.full((len(queries), queries.histories.item_count), self.value, np.float32)


class Constant(Model):
    kind: Literal["constant"] = "constant"
    value: str = "0"

    def fit(self, data, fitter):
        return Flat(float(self.value))


class Broken(Model):
    kind: Literal["broken"] = "broken"

    def fit(self, data, fitter):
        raise RuntimeError("out of order")


def lacking(program):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
