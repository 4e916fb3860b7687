import numpy as np
import pandas as pd

import reco
from reco.data.dataset import moment
from reco.data.splits import hold_out_after
from reco.experiments.replay import replay, replay_test
from support import planted_events

HOUR = 3600
PAST = [("x", "a", 1), ("x", "b", 2), ("y", "b", 1), ("y", "c", 2), ("u", "a", 3), ("z", "d", 1)]


def replayed(future):
    data = reco.load(pd.DataFrame(PAST + future, columns=["user", "item", "timestamp"]))
    holdout = hold_out_after(data, moment(10 * 10**6))
    return replay(reco.fit("item_knn", holdout.past, min_support=1), holdout, k=1).to_dict("index")


def test_each_visit_is_served_from_the_history_so_far():
    visits = [("u", "b", HOUR), ("u", "c", 2 * HOUR), ("u", "new", 3 * HOUR)]
    assert replayed(visits) == {"u": {"total": 2, "per": 3}}


def test_events_close_together_are_one_visit():
    assert replayed([("u", "c", HOUR), ("u", "b", HOUR + 60)]) == {"u": {"total": 1, "per": 1}}


def test_a_stranger_is_shown_the_fallback():
    assert replayed([("new", "d", HOUR)]) == {"new": {"total": 0, "per": 1}}


def test_no_future_gives_no_visits():
    assert replayed([]) == {}


def test_a_model_with_another_vocabulary_is_replayed_by_ids():
    events = planted_events()
    cutoff = int(events["timestamp"].quantile(0.7))
    late = events.assign(item=events["item"].where(events["timestamp"] < cutoff + 10**6, "late"))
    holdout = hold_out_after(reco.load(late), moment(cutoff * 10**6))
    stored = reco.fit("item_knn", events[events["timestamp"] <= cutoff])
    assert len(stored.items) != len(holdout.past.items)
    refitted = reco.fit("item_knn", holdout.past)
    pd.testing.assert_frame_equal(replay(stored, holdout, 5), replay(refitted, holdout, 5))


def test_a_better_model_wins_and_the_arms_share_no_user():
    holdout = reco.split(reco.load(planted_events(users=900))).test
    result = replay_test(
        {kind: reco.fit(kind, holdout.past) for kind in ("popular", "als")}, holdout, 10
    )
    assert (result.verdict, result.paired.verdict) == ("better", "better")
    assert sum(arm.users for arm in result.arms.values()) == np.count_nonzero(
        holdout.future.events.lengths
    )


def test_a_long_log_is_cut_to_its_first_users_with_all_their_visits(monkeypatch):
    monkeypatch.setattr("reco.experiments.replay._MOST_REPLAYED", 4)
    visits = [(user, f"new {n}", n * HOUR) for user in "pqrs" for n in (1, 2, 3)]
    data = reco.load(pd.DataFrame(PAST + visits, columns=["user", "item", "timestamp"]))
    holdout = hold_out_after(data, moment(10 * 10**6))
    model = reco.fit("popular", holdout.past)
    arms = replay_test({"one": model, "other": model}, holdout, k=1).arms.values()
    assert (sum(arm.users for arm in arms), sum(arm.per for arm in arms)) == (2, 6)
