import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from statsmodels.stats.weightstats import DescrStatsW

import reco
from reco.evaluation.estimates import mean, p_value
from reco.evaluation.metrics import coverage, rating_errors
from support import Constant, planted_events


def frame(rows, columns=("user", "item")):
    return pd.DataFrame(rows, columns=list(columns))


@given(st.integers(0, 2**32 - 1), st.integers(1, 12))
def test_list_metrics_agree_with_trec_eval(seed, k):
    rng = np.random.default_rng(seed)

    def draw(most):
        return {
            f"u{u}": [f"i{i}" for i in rng.permutation(25)[: rng.integers(1, most)]]
            for u in range(8)
        }

    truth, lists = draw(16), draw(16)
    tables = (
        frame([(u, i) for u, items in side.items() for i in items]) for side in (lists, truth)
    )
    ours = reco.evaluate(*tables, k=k).per_user

    names = {"precision": f"P_{k}", "recall": f"recall_{k}", "ndcg": f"ndcg_cut_{k}"}
    names |= {"map": f"map_cut_{k}", "mrr": "recip_rank", "hit_rate": f"success_{k}"}
    judge = pytrec_eval.RelevanceEvaluator(
        {u: dict.fromkeys(i, 1) for u, i in truth.items()}, names.values()
    )
    theirs = judge.evaluate(
        {u: {i: -float(n) for n, i in enumerate(top[:k])} for u, top in lists.items()}
    )
    for user, values in theirs.items():
        assert {n: ours.loc[user, n] for n in names} == pytest.approx(
            {n: values[t] for n, t in names.items()}
        )


def test_case_8_one_hit_at_the_top():
    result = reco.evaluate(frame([("u", "a"), ("u", "b")]), frame([("u", "a")]), k=10)
    assert [result[name].value for name in ("precision", "recall", "ndcg")] == [0.1, 1, 1]


def test_case_9_an_empty_list_stays_in_the_mean():
    assert (
        reco.evaluate(frame([("u", "a")]), frame([("u", "a"), ("v", "b")]))["recall"].value == 0.5
    )


def test_case_10_constant_scores_do_no_better_than_chance():
    """The lowest ids, which also come first in the file, are by far the most liked."""
    rng = np.random.default_rng(0)
    rows = [(user, f"{item:04}") for user in range(400) for item in {*rng.zipf(1.6, 6) % 1000}]
    events = frame(sorted(rows, key=lambda row: row[1]))
    parts = reco.split(
        reco.load(events, pd.DataFrame({"item": [f"{n:04}" for n in range(1000)]}))
    ).test
    blind, popular = (
        reco.evaluate(reco.fit(m, parts.past), parts.future) for m in (Constant(), "popular")
    )
    assert blind.groups["warm_users"]["recall"].low <= 10 / 1000
    assert popular["recall"].value > 0.5


def test_a_repeated_item_is_one_hit():
    result = reco.evaluate(frame([("u", "a")] * 3), frame([("u", "a"), ("u", "b")]), k=3)
    assert result["recall"].value == 0.5


def test_lists_are_ordered_by_rank_or_else_by_score():
    for column, values in (("rank", [2, 1]), ("score", [0.1, 0.9])):
        lists = frame([("u", "b"), ("u", "a")]).assign(**{column: values})
        assert reco.evaluate(lists, frame([("u", "a")]), k=1)["hit_rate"].value == 1


def test_truth_is_new_likes_on_the_training_scale_and_unknown_items_are_misses():
    rated = ("user", "item", "rating")
    model = reco.fit("popular", frame([("u", "a", 5), ("v", "b", 5), ("v", "c", 1)], rated))
    test = frame([("u", "a", 3), ("u", "c", 2), ("w", "a", 3)], rated)
    with pytest.raises(reco.InputError, match="nothing to judge"):
        reco.evaluate(model, test)
    test = frame(
        [("u", "a", 5), ("u", "b", 4), ("u", "c", 2), ("u", "new", 5), ("w", "a", 5)], rated
    )
    result = reco.evaluate(model, test)
    assert result.per_user["recall"].to_dict() == {"u": 0.5, "w": 1}
    assert [result.groups[f"{who}_users"]["recall"].value for who in ("warm", "cold")] == [0.5, 1]


def test_a_models_own_lists_score_as_the_model_does():
    parts = reco.split(reco.load(planted_events())).test
    model = reco.fit("als", parts.past)
    lists = model.recommend(parts.future.users.ids)
    own = dict(reco.evaluate(model, parts.future))
    del own["auc"]  # It takes more than a list.
    assert dict(reco.evaluate(lists, parts.future, train=parts.past)) == own


def test_rating_errors_agree_with_scikit_learn():
    events = planted_events()
    events["rating"] = np.random.default_rng(0).integers(1, 6, len(events))
    parts = reco.split(reco.load(events)).test
    model, test = reco.fit("item_knn", parts.past), parts.future.to_frame()
    result, predicted = (
        reco.evaluate(model, parts.future),
        model.predict(test["user"], test["item"]),
    )
    assert result["rmse"].value == pytest.approx(root_mean_squared_error(test["rating"], predicted))
    assert result["mae"].value == pytest.approx(mean_absolute_error(test["rating"], predicted))
    assert all(estimate.low <= estimate.value <= estimate.high for estimate in result.values())
    assert "rmse" not in reco.evaluate(reco.fit("als", parts.past), parts.future)


def test_intervals_agree_with_statsmodels():
    values = np.random.default_rng(0).normal(0.02, 0.1, 50)
    assert mean(values, lowest=-1).interval == pytest.approx(DescrStatsW(values).tconfint_mean())
    assert p_value(values) == pytest.approx(DescrStatsW(values).ttest_mean()[1])


def test_equal_values_still_leave_doubt():
    assert mean(np.zeros(100)).high == pytest.approx(0.036, abs=0.001)
    assert mean(np.full(2, 0.3), lowest=-1).low < 0


def test_the_rmse_interval_covers_the_truth_when_a_users_errors_go_together():
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        users = np.repeat(np.arange(300), rng.integers(1, 30, 300))
        rmse = rating_errors(
            users, rng.normal(0, 0.6, 300)[users] + rng.normal(0, 0.8, len(users)), users >= 0, 9
        )["rmse"]
        covered.append(rmse.low <= 1 <= rmse.high)
    assert 0.92 < np.mean(covered) < 0.98


def test_the_coverage_interval_covers_the_coverage_of_other_such_groups():
    rng = np.random.default_rng(0)
    estimates = [coverage(rng.zipf(1.3, (300, 1)) % 2000, 2000) for _ in range(400)]
    typical = np.mean([estimate.value for estimate in estimates])
    assert np.mean([e.low <= typical <= e.high for e in estimates]) >= 0.93
