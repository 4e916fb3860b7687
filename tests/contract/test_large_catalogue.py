import tracemalloc

import numpy as np
import pandas as pd
import pytest

import reco
from support import KINDS, equipped, planted_events

pytestmark = pytest.mark.slow

SIZE = 50_000
# Fewer passes take the same memory.
BRIEF = {
    "bayesian_mf": {"iterations": 8, "draws": 4},
    "neural": {"iterations": 3},
    "two_stage": {"parts": ["item_knn", "sequence"], "users": 300, "windows": 1},
}


@pytest.fixture(scope="module")
def data():
    users = np.repeat(np.arange(SIZE), 3)
    events = pd.DataFrame({"user": users, "item": (users + np.tile([0, 1, 2], SIZE)) % SIZE})
    items = pd.DataFrame({"item": range(SIZE), "title": [f"shelf{n // 10}" for n in range(SIZE)]})
    items["vector"] = list(np.random.default_rng(0).standard_normal((SIZE, 4)))
    people = pd.DataFrame({"user": range(SIZE), "age": np.arange(SIZE) % 60})
    friends = pd.DataFrame({"user": range(SIZE - 1), "friend": range(1, SIZE)})
    events = events.assign(rating=4 + events.index % 2, timestamp=events.index % 9)
    return reco.load(events, items, users=people, friends=friends)


def test_case_15_pair_keys_do_not_overflow(data):
    pairs = data.histories.pairs
    assert len(np.unique(pairs)) == 3 * SIZE
    assert pairs.min() >= 0
    assert pairs.max() > 2**31


@pytest.mark.parametrize("kind", KINDS)
def test_case_15_nothing_is_dense_in_users_and_items(kind, data, monkeypatch):
    monkeypatch.setenv("RECO_THREADS", "2")
    reco.fit(kind, equipped(planted_events(24))).recommend("u0")  # Compiling is slow when traced.
    tracemalloc.start()
    try:
        lists = reco.fit(kind, data, **BRIEF.get(kind, {})).recommend(range(SIZE - 500, SIZE), k=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(lists) == 1000
    assert peak < SIZE * SIZE / 3
    if kind == "item_knn":
        assert set(lists["item"][-2:]) == {"49998", "2"}
