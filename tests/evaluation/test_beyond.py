import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score

import reco
from support import planted_events, planted_items


def events(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["user", "item"])


def test_a_small_case_by_hand():
    items = pd.DataFrame({"item": list("abcde"), "genres": ["x|y", "x", "x", "z", "z"]})
    train = reco.load(events("u a", "v a", "w a", "v b", "w b", "w c"), items)
    lists = events("u c", "u e", "n a", "n c")
    result = reco.evaluate(lists, events("u e", "n a", "n b", "n c"), k=2, train=train)
    found = {name: estimate.value for name, estimate in result.items()}
    attention = 0.5**0.25
    assert found["f1"] == pytest.approx((2 / 3 + 0.8) / 2)
    assert found["half_life"] == pytest.approx((attention + 1) / 2)
    assert found["novelty"] == pytest.approx((1 + 2 + 0 + 1) / 4)
    assert found["serendipity"] == pytest.approx(0.5)
    assert found["diversity"] == pytest.approx((1 + pdist([[1, 1], [1, 0]], "cosine")[0]) / 2)
    shown = np.array([1, 0, 2, 0, 1])
    assert found["gini"] == pytest.approx(
        np.abs(shown[:, None] - shown).mean() / (2 * shown.mean())
    )
    recalls = {name: group["recall"].value for name, group in result.groups.items()}
    expected = {"warm_users": 1, "cold_users": 2 / 3, "cold_items": 1, "long_tail": 0.5}
    assert recalls == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["als", "popular", "item_knn"])
def test_auc_agrees_with_scikit_learn_on_the_served_order(kind):
    test = reco.split(reco.load(planted_events(users=60))).test
    model, liked = (
        reco.fit(kind, test.past),
        test.future.to_frame().groupby("user")["item"].agg(set),
    )
    lists = model.recommend(liked.index, k=120)
    lists["score"] = lists["score"].astype(float) - 1000 * (lists["source"] == "fallback")
    areas = [
        roc_auc_score(t["item"].isin(liked[user]), t["score"]) for user, t in lists.groupby("user")
    ]
    assert reco.evaluate(model, test.future)["auc"].value == pytest.approx(np.mean(areas))


def test_prediction_coverage_counts_the_ratings_with_evidence():
    train = planted_events().assign(rating=lambda e: 1 + e.index % 5).drop(columns="timestamp")
    test = pd.DataFrame({"user": ["u0", "new"], "item": "horror1", "rating": [5, 1]})
    result = reco.evaluate(reco.fit("svd", train), test)
    assert result["prediction_coverage"].value == pytest.approx(0.5)
    assert result["nmae"].value == pytest.approx(result["mae"].value / 4)


def test_stability():
    data = reco.load(planted_events(), planted_items())
    als, near, popular = (reco.fit(kind, data) for kind in ("als", "item_knn", "popular"))
    assert reco.stability(als, als).value == 1
    assert reco.stability(als, near).value > 0.9 > 0.3 > reco.stability(als, popular).value


def pairs(data):
    return set(data.to_frame()[["user", "item"]].itertuples(index=False))


def test_holdout_schemes():
    log = planted_events()
    data = reco.load(pd.concat([log, log[:500].assign(timestamp=log["timestamp"].min())]))
    folds = reco.holdouts(data, "k_fold", 4)
    assert sum(len(fold.future) for fold in folds) == len(data)
    draws = reco.holdouts(data, "random", 2, share=0.25)
    assert pairs(draws[0].future) != pairs(draws[1].future)
    for fold in folds + draws:
        assert len(pairs(fold.future)) == 600
        assert not pairs(fold.future) & pairs(fold.past)

    (last,) = reco.holdouts(data, "leave_last_out")
    latest = last.future.to_frame().set_index("user")["timestamp"]
    assert latest.sort_index().equals(data.to_frame().groupby("user")["timestamp"].max())
    windows = reco.holdouts(data, "rolling", 3)
    assert all(fold.past.last_event < fold.future.first_event for fold in windows)
    assert [len(fold.past) + len(fold.future) for fold in windows] == [
        *(len(w.past) for w in windows[1:]),
        len(data),
    ]
    with pytest.raises(reco.InputError, match="needs timestamps"):
        reco.holdouts(reco.load(log[["user", "item"]]), "rolling")
