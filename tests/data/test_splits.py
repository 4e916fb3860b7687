import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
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
