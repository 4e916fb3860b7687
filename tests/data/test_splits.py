import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.data.dataset import moment
from reco.data.splits import hold_out, hold_out_after
from support import dataset, planted_events

TIMED = ("user", "item", "timestamp")


def three_parts(data):
    parts = reco.split(data)
    return parts.validation.past, parts.validation.future, parts.test.future


def pairs(data):
    return set(data.to_frame()[["user", "item"]].itertuples(index=False))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9), st.integers(0, 4)), min_size=1))
def test_case_12_every_event_is_in_exactly_one_part(rows):
    data = dataset(rows, TIMED)
    joined = pd.concat(part.to_frame() for part in three_parts(data))
    assert sorted(joined.itertuples(index=False)) == sorted(data.to_frame().itertuples(index=False))


def test_case_12_events_at_the_cutoff_stay_together():
    events = planted_events(users=900)
    data = reco.load(events.assign(timestamp=events["timestamp"] // 10**6 * 10**6))
    train, validation, test = three_parts(data)
    assert reco.split(data).test.method == "time"
    assert train.last_event < validation.first_event
    assert validation.last_event < test.first_event
    assert len(test) == pytest.approx(0.1 * len(data), rel=0.3)


def test_case_12_equal_timestamps_are_split_as_no_time():
    events = planted_events()
    same, without = (
        reco.load(events.assign(timestamp=5)),
        reco.load(events.drop(columns="timestamp")),
    )
    assert reco.split(same).test.method == "hashed"
    assert pairs(reco.split(same).test.future) == pairs(reco.split(without).test.future)


def test_case_11_a_pair_is_never_on_both_sides_of_a_hashed_split():
    events = planted_events().drop(columns="timestamp")
    train, validation, test = map(
        pairs, three_parts(reco.load(pd.concat([events.assign(rating=4), events.assign(rating=5)])))
    )
    assert min(len(train), len(validation), len(test)) > 150
    assert len(train | validation | test) == len(train) + len(validation) + len(test)


def test_a_hashed_split_is_stable_as_data_grows():
    events = planted_events().drop(columns="timestamp")
    earlier = reco.load(events.sample(frac=0.5, random_state=0))
    later_test = pairs(reco.split(reco.load(events)).test.future)
    assert pairs(reco.split(earlier).test.future) == later_test & pairs(earlier)


def test_users_who_come_once_are_split_by_their_last_events():
    events = planted_events(per_user=20)
    data = reco.load(events.assign(timestamp=range(len(events))))
    train, validation, test = (
        part.to_frame().groupby("user")["timestamp"] for part in three_parts(data)
    )
    assert reco.split(data).test.method == "last_events"
    assert (test.size() == 5).all()
    assert (train.max() < validation.min()).all()
    assert (validation.max() < test.min()).all()


def timed(rows):
    return reco.load(pd.DataFrame(rows, columns=list(TIMED)))


def returning_users(validation, test, others):
    """Ten events a user. So many users have one in the last tenth but one, and in the last.

    The others keep to the early events, and users who come once fill up both tenths.
    """
    users = max(validation, test) + others
    rows = [(user, item, 1) for user in range(users) for item in range(8)]
    for time, returning in ((2, validation), (3, test)):
        strangers = (f"new {time} {n}" for n in range(users - returning))
        rows += [(user, f"late {time}", time) for user in (*range(returning), *strangers)]
    return timed(rows)


@pytest.mark.parametrize(
    ("validation", "test", "others", "method"),
    [
        (200, 200, 300, "time"),
        (199, 200, 300, "last_events"),
        (200, 199, 300, "last_events"),
        (20, 20, 20, "time"),
        (20, 20, 21, "last_events"),
    ],
)
def test_time_is_used_if_it_leaves_200_users_or_half_as_many(validation, test, others, method):
    assert reco.split(returning_users(validation, test, others)).method == method


@pytest.mark.parametrize(("early", "tied", "held"), [(88, 11, 12), (70, 22, 8)])
def test_events_at_the_cutoff_go_to_the_side_that_leaves_nearer_a_tenth(early, tied, held):
    times = [1] * early + [2] * tied + [3] * (100 - early - tied)
    data = timed([("u", item, time) for item, time in enumerate(times)])
    assert len(hold_out(data, "time").future) == held


def test_last_events_are_a_quarter_of_a_history_and_at_most_five():
    data = timed([(length, n, n + 1) for length in (1, 2, 5, 6, 40) for n in range(length)])
    held = hold_out(data, "last_events").future.to_frame()["user"].value_counts()
    assert held.to_dict() == {"2": 1, "5": 1, "6": 2, "40": 5}


def test_the_moment_itself_belongs_to_the_past():
    holdout = hold_out_after(timed([("u", "a", 1), ("u", "b", 2)]), moment(10**6))
    assert pairs(holdout.future) == {("u", "b")}


def test_leave_last_out_leaves_everyone_a_past():
    data = timed([("u", "a", 1), ("u", "b", 2), ("once", "a", 3)])
    assert pairs(reco.holdouts(data, "leave_last_out")[0].future) == {("u", "b")}


def test_the_seed_decides_a_random_holdout():
    data = reco.load(planted_events(users=20))
    first, again, other = (reco.holdouts(data, "random", seed=n)[0].future for n in (1, 1, 2))
    assert pairs(first) == pairs(again) != pairs(other)


@pytest.mark.parametrize(("scheme", "count"), [("k_fold", 1), ("rolling", 10), ("random", 0)])
def test_a_holdout_needs_both_sides(scheme, count):
    with pytest.raises(reco.InputError, match="leave nothing"):
        reco.holdouts(planted_events(users=20), scheme, count)


def test_a_sample_asks_from_the_past_for_users_with_something_new_to_predict():
    past = [("u", "a", 1), ("again", "a", 1), ("gone", "a", 1)]
    data = timed([*past, ("u", "b", 2), ("again", "a", 2), ("new", "b", 2)])
    queries, truth = hold_out_after(data, moment(10**6)).sample(10)
    assert list(data.users.ids[queries.users]) == ["u"]
    assert [list(data.items.ids[side.items]) for side in (queries.histories, truth)] == [
        ["a"],
        ["b"],
    ]


def test_fewer_users_keep_their_whole_future_and_everyones_past():
    holdout = hold_out(reco.load(planted_events(users=20)), "last_events")
    fewer = holdout.of_at_most(4)
    assert fewer.future.to_frame()["user"].value_counts().tolist() == [3] * 4
    assert len(fewer.past) == len(holdout.past)
