"""Comparing an export with the last accepted one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.data.changes import changes
from reco.data.snapshot import Snapshot
from support import planted_events

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LOG = (
    planted_events(users=400)
    .sort_values("timestamp", ignore_index=True)
    .assign(user=lambda log: log["user"].str[1:], rating=lambda log: 1 + log.index % 5)
)
OLD = LOG[:2000]
UNTIMED = OLD.drop(columns="timestamp")


def problems(new, old=OLD):
    data = reco.load(new)
    before = Snapshot.model_validate_json(Snapshot.of(reco.load(old)).model_dump_json())
    found = changes(data, Snapshot.of(data), before)
    return " ".join(change.message for change in found if change.value > change.most)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (OLD[:1950], "truncated: it ends on"),
        (LOG[1500:2100], "truncated: it has 600"),
        (LOG[:3000].sort_values("user")[:2200], "truncated. From"),
        (pd.concat([OLD, OLD]), "more than once"),
        (pd.concat([OLD[-500:], LOG]), "duplicated"),
        (pd.concat([LOG[2000:], LOG[2000:]]), "more than once"),
        (LOG.assign(user="U-" + LOG["user"]), "user ids changed"),
        (LOG.assign(user=LOG["user"].str.zfill(6)), "user ids changed"),
        (LOG.assign(user=LOG["user"].astype(int) + 1000), "other ids"),
        (LOG.rename(columns={"user": "item", "item": "user"}), "columns swapped"),
        (pd.concat([LOG, LOG[2000:], LOG[2000:]]), "Every new row"),
        (LOG.assign(rating=LOG["rating"].mask(LOG.index % 11 > 0)), "have a rating"),
        (LOG.assign(item=LOG["item"].str.upper()), "item ids changed"),
        (LOG.assign(rating=2 * LOG["rating"]), "was 1 to 5, and is 2 to 10"),
        (LOG.assign(rating=LOG["rating"] - 1), "rating scale changed"),
        (LOG.drop(columns="rating"), "ratings are gone"),
        (UNTIMED, "timestamps are gone"),
        (LOG.assign(timestamp=1000 * LOG["timestamp"]), "from seconds to milliseconds"),
        (LOG.assign(timestamp=LOG["timestamp"].mask(LOG.index == 3000, 4 * 10**9)), "the future"),
        (LOG.assign(item=LOG["item"].mask(LOG.index > 2500)), "unusable"),
    ],
)
def test_a_broken_export_is_named(new, message):
    assert message in problems(new)


def test_without_time_the_whole_is_compared():
    assert "truncated" in problems(UNTIMED[:1000], UNTIMED)
    assert "duplicated" in problems(pd.concat([UNTIMED, UNTIMED[:1000]]), UNTIMED)
    assert not problems(LOG.drop(columns="timestamp"), UNTIMED)
    assert not problems(LOG.drop(columns="timestamp")[1000:2900], UNTIMED)


@given(st.integers(30, 2000), st.integers(0, 2000), st.sampled_from([1, 86_400]), st.booleans())
def test_growth_and_rolling_windows_pass(size, later, precision, rolling):
    log = LOG.assign(timestamp=LOG["timestamp"] // precision * precision)
    assert not problems(log[later * rolling : size + later], log[:size])


def test_later_events_may_be_many_and_unlike_the_earlier():
    rng = np.random.default_rng(0)
    guests = pd.DataFrame({"user": [f"guest-{n}" for n in rng.integers(9000, size=100_000)]})
    guests = guests.assign(item="SALE", timestamp=LOG["timestamp"].max(), rating=0.5)
    assert not problems(pd.concat([OLD, guests]))


def test_a_stray_old_date_does_not_stop_a_rolling_window():
    stray = LOG[:1].assign(timestamp=10**9)
    assert not problems(pd.concat([stray, LOG[700:2700]]), pd.concat([stray, OLD]))


def test_a_lost_column_of_types_is_named():
    assert "event column is gone" in problems(LOG, OLD.assign(event="view"))


def test_a_few_erased_users_pass():
    assert not problems(LOG[LOG["user"].astype(int) % 50 > 0])
