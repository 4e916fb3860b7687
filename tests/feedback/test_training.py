import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.data.feedback import user_digest, with_feedback, without_users
from reco.data.item_changes import ADDED, ItemChange
from reco.data.reading.settings import DataSettings
from support import planted_events, planted_sides

START = 1_700_000_000


def joined(data, events, changes=(), **settings):
    frame = pd.DataFrame(events).reindex(
        columns=["user", "item", "event", "rating", "quantity", "timestamp"]
    )
    stored = frame.assign(time=frame.pop("timestamp").astype("int64") * 10**6).astype(
        {"event": "str"}
    )
    return with_feedback(data, stored, changes, DataSettings(**settings))


logs = st.lists(
    st.tuples(
        st.sampled_from(["u1", "u2", "u3"]),
        st.sampled_from("abc"),
        st.sampled_from(["view", "purchase"]),
        st.integers(1, 6).map(lambda n: START + 1000 * n),
        st.sampled_from(["file", "store", "both"]),
        st.integers(-100, 100),
    ),
    min_size=1,
    max_size=25,
    unique_by=lambda row: row[:4],
)


@given(logs, st.integers(1, 3))
def test_each_event_counts_once_wherever_it_was_recorded(rows, repeats):
    columns = ["user", "item", "event", "timestamp"]
    log = pd.DataFrame(
        [("u0", "a", "view", START, "file", 0), *rows * repeats], columns=[*columns, "where", "lag"]
    )
    log["timestamp"] += log["lag"] * (log["where"] == "store")
    stored = log.assign(timestamp=log["timestamp"] + log["lag"] * (log["where"] == "both"))
    exported = reco.load(log.loc[log["where"] != "store", columns])
    both = joined(exported, stored.loc[log["where"] != "file", columns])
    assert both.fingerprint == reco.load(log[columns]).fingerprint


@pytest.mark.parametrize("times", [{"timestamp": "2023-11-14"}, {}], ids=["dates", "no time"])
def test_a_coarser_export_without_types_still_holds_the_purchase(times):
    data = reco.load(pd.DataFrame({"user": ["u1", "u2"], "item": "a", **times}))
    stored = [
        {"user": user, "item": "a", "event": "purchase", "timestamp": START}
        for user in ("u1", "u3")
    ]
    both = joined(data, stored)
    assert sorted(both.to_frame()["user"]) == ["u1", "u2", "u3"]
    assert both.timed == data.timed


def test_a_new_rating_is_no_copy_and_a_stray_one_is_left_out():
    data = reco.load(
        pd.DataFrame({"user": ["u1", "u2"], "item": "a", "rating": [2, 5], "timestamp": START})
    )
    stored = [{"user": "u1", "item": "a", "rating": r, "timestamp": START + 5} for r in (2, 5, 50)]
    both = joined(data, stored)
    assert sorted(both.to_frame().query("user == 'u1'")["rating"]) == [2, 5]
    assert "off the scale: 1" in both.findings.notes[-1]


@pytest.mark.parametrize("exported", range(1, 5))
def test_a_return_takes_back_what_led_to_the_purchase_wherever_that_was_recorded(exported):
    steps = ["view", "view", "add_to_cart", "purchase", "return"]
    log = pd.DataFrame(
        {"user": "u", "item": "a", "event": steps, "timestamp": range(START, START + 5000, 1000)}
    )
    assert not joined(reco.load(log[:exported]), log[exported:]).histories.liked.any()
    assert joined(reco.load(log[:exported]), log[exported:4]).histories.liked.all()


def test_side_data_follows_its_users_and_items():
    events, sides = planted_events(), planted_sides()
    late = events["user"].isin(["u1", "u2"]) | (events["item"] == "horror3")
    more = pd.DataFrame([{"user": "new", "item": "novel", "timestamp": START}])
    both = joined(reco.load(events[~late], **sides), pd.concat([events[late], more]))
    assert both.fingerprint == reco.load(pd.concat([events, more]), **sides).fingerprint


def test_added_items_join_the_catalogue_and_known_ones_keep_the_tables_values():
    data = reco.load(items=pd.DataFrame({"item": ["a", "b"], "price": [1, 2]}))
    changes = [ItemChange(item, "price", 9) for item in "acd"] + [ItemChange("c", ADDED, True)]
    both = joined(data, [{"user": "u", "item": "a", "timestamp": START}], changes)
    assert dict(zip(both.items.ids, both.item_attributes["price"], strict=True)) == {
        "a": 1,
        "b": 2,
        "c": 9,
    }
    assert both.last_event.timestamp() == START


def test_an_erased_user_is_as_if_never_exported():
    events, sides = planted_events(), planted_sides()
    erased = without_users(reco.load(events, **sides), {user_digest("u7")})
    sides["users"] = sides["users"].query("user != 'u7'")
    sides["friends"] = sides["friends"].query("user != 'u7' and friend != 'u7'")
    assert erased.fingerprint == reco.load(events.query("user != 'u7'"), **sides).fingerprint
