"""What events mean."""

import numpy as np
import pandas as pd
import pytest

import reco
from reco.data.reading.event_types import weight_of


def strength(*events, **settings):
    """Of one user's like of one item, from (type, quantity) in time order."""
    rows = [("u", "a", kind, quantity, n + 1) for n, (kind, quantity) in enumerate(events)]
    frame = pd.DataFrame(rows, columns=["user", "item", "event", "quantity", "timestamp"])
    return reco.load(frame, **settings).strengths.sum()


VIEW, CART, BUY, RETURN = ("view", 0), ("AddToCart", 1), ("purchase", 1), ("refund", 1)


def test_stronger_and_repeated_events_count_more_but_are_damped():
    ladder = [strength(("search", 1)), strength(VIEW), strength(VIEW, VIEW), strength(CART)]
    assert np.all(np.diff([0, *ladder, strength(BUY), strength(("purchase", 100))]) > 0)
    assert strength(("purchase", 100)) < 4 * strength(BUY)
    assert strength(VIEW, weights={"VIEW": 7}) == 3


def test_a_return_cancels_its_purchase_and_is_never_a_like():
    assert strength(RETURN) == strength(BUY, RETURN) == strength(BUY, ("refund", -1)) == 0
    assert strength(VIEW, VIEW, CART, BUY, RETURN) == 0
    assert (
        strength(BUY, BUY, RETURN) == strength(("purchase", 3), ("purchase", -2)) == strength(BUY)
    )
    assert strength(RETURN, BUY, BUY, RETURN) == strength(CART, BUY, RETURN, BUY) == strength(BUY)
    assert strength(CART, BUY, ("remove_from_cart", 1)) == strength(BUY)
    assert strength(BUY, *[("remove_from_cart", 1)] * 2, *[("skip", 1)] * 5) == strength(BUY)
    assert strength(VIEW, BUY, RETURN, weights={"purchase": 10}) == 0
    assert strength(("purchase", 50), ("dislike", 1)) == 0


@pytest.mark.parametrize(
    ("name", "weight"),
    [
        ("Product Viewed", 1),
        ("view_cart", 1),
        ("removeFromCart", -3),
        ("Order Refunded", -5),
        ("Order Completed", 5),
        ("begin_checkout", 3),
        ("unlike", -3),
        ("COMMENT CREATED", 3),
        ("impression", 0),
        ("purchase_failed", 0),
        ("wiggle", None),
    ],
)
def test_usual_names_have_weights(name, weight):
    assert weight_of(name, {}) == weight


def test_a_return_with_only_a_date_cancels_that_days_purchase():
    times = ["2024-01-01 14:00", "2024-01-01"]
    frame = pd.DataFrame({"user": "u", "item": "a", "event": ["buy", "return"], "date": times})
    assert reco.load(frame).strengths.nnz == 0


def test_types_are_listed_and_impressions_are_no_events():
    kinds = ["impression"] * 5 + ["Click", "click", "wiggle"]
    frame = pd.DataFrame({"user": "u", "item": list("abcdefgh"), "event_type": kinds})
    with pytest.warns(UserWarning, match="names 'clik'"):
        data = reco.load(frame, weights={"clik": 2})
    found = {name: tuple(dict(kind).values()) for name, kind in data.findings.event_types.items()}
    assert found == {"impression": (5, 0, True), "click": (2, 1, True), "wiggle": (1, 1, False)}
    assert (len(data), len(data.rejected), data.unusable) == (3, 5, 0)


def test_several_sources_each_with_its_own_columns():
    orders = pd.DataFrame({"buyer": [1], "sku": ["a"], "qty": [2], "date": ["2024-01-02"]})
    views = pd.DataFrame({"who": ["1", "2"], "what": ["b", "b"], "ts": [1704067200] * 2})
    stars = pd.DataFrame({"user": [1], "item": ["b"], "stars": [1], "date": ["2024-01-03"]})
    sources = [
        {"source": orders, "event": "purchase"},
        {"source": views, "event": "view", "columns": {"user": "who", "item": "what"}},
        stars,
    ]
    data = reco.load(sources, scale=(1, 5))
    assert data.to_frame().query("user == '1'")["weight"].tolist() == [1, 10, 1]
    assert sorted(data.strengths.data) == pytest.approx([1, np.log2(11)])
    with pytest.raises(reco.InputError, match="no timestamps and other sources do"):
        reco.load([orders, stars.drop(columns="date")])
    assert not reco.load([orders, stars.drop(columns="date")], columns={"timestamp": ""}).timed


def test_rating_scales_are_found_or_set():
    def load(ratings, **settings):
        frame = pd.DataFrame({"user": "u", "item": range(len(ratings)), "rating": ratings})
        return reco.load(frame, **settings)

    assert load([-10, 0, 10]).strengths.nnz == 1
    assert load([4, 5]).strengths.nnz == 2
    assert load([4, 5], scale=(1, 10)).strengths.nnz == 0
    assert load([4, 5], like_from=5).strengths.nnz == 1
    assert load([0, 2, 10], missing=0).strengths.nnz == 2
    assert load([1] * 40 + [-1]).scale.low == -1
    with pytest.warns(UserWarning, match="off the scale: 20"):
        assert load([1, 2, 3, 4, 5] * 10 + [99] * 20).scale.high == 5
    for strays, settings in (([55], {}), ([9], {}), ([6], {"scale": (1, 5)})):
        with pytest.warns(UserWarning, match="off the scale: 1"):
            assert load([1, 3, 5] * 10 + strays, **settings).scale.high == 5


def test_repeats_are_offered_and_judged_only_when_set():
    rows = [(user, f"staple{user % 5}", day) for user in range(50) for day in range(1, 11)]
    frame = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    assert "staple0" not in reco.fit("popular", frame).recommend(0)["item"].tolist()
    assert reco.split(reco.load(frame)).test.warm_users == 0

    test = reco.split(reco.load(frame, repeats=True)).test
    assert reco.evaluate(reco.fit("popular", test.past), test.future)["recall"].value == 1


def test_context_follows_its_event_whatever_the_order_of_rows():
    rows = [("u", "a", mood, order) for mood in ("glad", "sad") for order in "12"]
    frame = pd.DataFrame(
        [*rows, ("v", "b", "NA", "3")], columns=["user", "item", "Time", "order_id"]
    )
    data = reco.load(frame)
    assert data.fingerprint == reco.load(frame[::-1]).fingerprint
    assert data.fingerprint != reco.load(frame, context=[]).fingerprint
    assert data.to_frame().groupby("user")["time"].count().to_dict() == {"u": 4, "v": 0}
    some = data.where(np.asarray(data.context["time"] == "sad"))
    assert (set(some.context["time"]), len(set(some.baskets))) == ({"sad"}, 2)
