"""The linear, sequential and Bayesian models, against their formulas."""

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import as_dense
from support import planted_events


def scores_of(kind, data, **settings):
    model = reco.fit(kind, data, **settings)
    return as_dense(model.scorer.score(model.queries(np.arange(len(data.users)))), absent=0)


@pytest.mark.parametrize("users", [60, 240])
def test_ease_among_users_or_among_items(users):
    data = reco.load(planted_events(users))
    likes = data.strengths.toarray().astype(float)
    inverse = np.linalg.inv(likes.T @ likes + 7 * np.eye(likes.shape[1]))
    weights = (np.eye(len(inverse)) - inverse / inverse.diagonal()) / likes.sum(axis=0) ** 0.2
    np.testing.assert_allclose(
        scores_of("ease", data, l2=7, rarity=0.2), likes @ weights, atol=1e-4
    )


def test_ease_in_blocks_is_exact_where_each_block_is_closed():
    rng = np.random.default_rng(0)
    rows = [(u, f"{u % 40}-{i}") for u in range(1200) for i in rng.choice(20, 10, replace=False)]
    data = reco.load(pd.DataFrame(rows, columns=["user", "item"]))
    assert type(reco.fit("ease", data, memory=1).scorer).__name__ == "ItemItem"
    np.testing.assert_allclose(
        scores_of("ease", data, memory=1), scores_of("ease", data), atol=1e-4
    )


def test_rp3beta():
    data = reco.load(planted_events())
    likes = data.strengths.toarray()
    steps = [(side / side.sum(axis=1, keepdims=True)) ** 0.7 for side in (likes.T, likes)]
    weights = steps[0] @ steps[1] / likes.sum(axis=0) ** 0.3 * (1 - np.eye(likes.shape[1]))
    np.testing.assert_allclose(scores_of("rp3beta", data), likes @ weights, rtol=1e-4)


@pytest.mark.parametrize("flatness", [1, 3])
def test_graph_filter(flatness):
    data = reco.load(planted_events())
    likes = data.strengths.toarray().astype(float)
    graph = likes / np.sqrt(np.outer(likes.sum(axis=1), likes.sum(axis=0)))
    values, vectors = np.linalg.eigh(graph.T @ graph)
    gains = (1 + (2 * values - 1) ** flatness) / 2 + 0.2 * (np.arange(120) >= 114)
    degrees = likes.sum(axis=0) ** 0.35
    expected = likes / degrees @ (vectors * gains) @ vectors.T * degrees
    found = scores_of("graph_filter", data, flatness=flatness, rank=6)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def episodes():
    rows = [(u, f"e{(u + n) % 30}", n + 1) for u in range(90) for n in range(6)]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp"])


def test_sequence_follows_the_order_of_a_history():
    model = reco.fit("sequence", episodes(), backward=0.1, reach=2)
    assert model.recommend(history=["e20", "e4", "e5"], k=2)["item"].tolist() == ["e6", "e7"]
    assert model.recommend(history=["e5", "e20"], k=1)["item"].tolist() == ["e21"]


def test_events_of_one_moment_have_no_order():
    model = reco.fit("sequence", episodes().assign(timestamp=lambda e: 1 + e["user"]), backward=0)
    weights = model.scorer.scorer.weights.toarray()
    np.testing.assert_allclose(weights, weights.T, rtol=1e-5)


def test_time_settings_act_on_any_model_and_only_with_time():
    day = 86_400
    rows = [(u, "classic", 1 * day) for u in range(9)] + [(u, "hit", 90 * day) for u in range(4)]
    rows += [(u, "brand new", 91 * day) for u in range(1)] + [("x", "other", day)]
    events = pd.DataFrame(rows, columns=["user", "item", "timestamp"])

    def best(events, **settings):
        return reco.fit("popular", events, **settings).recommend("x", 1, explain=True).iloc[0]

    assert best(events)["item"] == best(events.iloc[:, :2], half_life_days=7)["item"] == "classic"
    assert best(events, half_life_days=7)["item"] == "hit"
    assert best(events, trend=3)[["item", "reason"]].tolist() == ["hit", "Trending"]
    assert best(events, freshness=5)[["item", "reason"]].tolist() == ["brand new", "New"]

    history = ["horror1", "horror2", "horror3", "comedy1"]
    for recent, genre in ((None, "horror"), (0.5, "comedy")):
        model = reco.fit("als", planted_events(), recent_events=recent)
        assert model.recommend(history=history, k=1)["item"][0].startswith(genre)
