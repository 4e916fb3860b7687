import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.data.feedback import user_digest, without_users
from reco.data.ratings import RatingScale
from reco.data.synthetic import synthetic_shop

RATED = ("user", "item", "rating", "timestamp")
COUNTED = ("user", "item", "weight", "timestamp")

event_rows = st.lists(
    st.tuples(
        st.sampled_from("uvw"),
        st.sampled_from("abcd"),
        st.sampled_from([1.0, 3.0, 5.0, None]),
        st.integers(0, 3),
        st.sampled_from([1, 2, -1]),
    ),
    min_size=1,
    max_size=40,
)


def dataset(rows, columns=("user", "item"), **settings):
    return reco.load(pd.DataFrame(rows, columns=list(columns)), **settings)


def test_case_11_the_latest_rating_wins_and_nothing_adds_up():
    for first, later in ((4, 5), (5, 2)):
        histories = dataset([("u", "a", later, 20), ("u", "a", first, 10)], RATED).histories
        assert histories.ratings.tolist() == [later]
        assert histories.weights.tolist() == [1]


def test_without_an_order_in_time_the_higher_rating_wins():
    for ratings in ((4, 5), (5, 4)):
        rows = [("u", "a", rating) for rating in ratings]
        assert dataset(rows, RATED[:3]).histories.ratings.tolist() == [5]


def test_repeats_add_up_and_are_damped():
    data = dataset([("u", "a", 1, 1), ("u", "a", 6, 2), ("u", "b", 1, 3)], COUNTED)
    assert data.strengths.data.tolist() == [3, 1]


@pytest.mark.parametrize(
    ("quantities", "net"), [((2, -2), 0), ((5, -2), 3), ((-4, 1), 1), ((-1,), 0), ((1, -1, 2), 2)]
)
def test_a_return_cancels_only_what_was_bought_before(quantities, net):
    histories = dataset([("u", "a", q, n) for n, q in enumerate(quantities)], COUNTED).histories
    assert histories.weights.tolist() == [net]
    assert histories.liked.tolist() == [net > 0]


@pytest.mark.parametrize(
    ("ratings", "likes"),
    [
        ([1, 2, 3, 4, 5], [4, 5]),
        ([0.5, 3, 3.5, 5], [3.5, 5]),
        ([4, 5], [4, 5]),
        ([1], [1]),
        ([0, 1], [1]),
        ([-10, 0, 1.9, 2, 10], [2, 10]),
    ],
)
def test_likes_begin_above_the_middle_of_the_scale(ratings, likes):
    scale = RatingScale.of(np.array(ratings, "f"))
    assert [rating for rating in ratings if rating >= scale.like_from] == likes


@given(event_rows, st.randoms(use_true_random=False))
def test_the_order_of_rows_leaves_no_trace(rows, random):
    shuffled = random.sample(rows, len(rows))
    first, second = (dataset(r, (*RATED, "weight")) for r in (rows, shuffled))
    assert first.fingerprint == second.fingerprint
    assert first.to_frame().groupby("user")["timestamp"].is_monotonic_increasing.all()


@pytest.mark.parametrize("position", range(4))
def test_any_change_changes_the_fingerprint(position):
    rows = [["u", "a", 5, 1], ["v", "b", 1, 2], ["v", "a", 3, 2]]
    before = dataset(rows, RATED).fingerprint
    rows[2][position] = ["u", "b", 4, 3][position]
    assert dataset(rows, RATED).fingerprint != before


def test_items_that_share_a_moment_fall_in_another_order_for_each_user():
    data = dataset([(user, item, 5, 0) for user in range(200) for item in "abcd"], RATED)
    last = data.to_frame().groupby("user")["item"].last()
    assert last.value_counts().between(25, 75).all()
    assert last.nunique() == 4


def test_the_synthetic_shop_is_seeded_and_has_late_arrivals():
    shop = synthetic_shop(users=500, items=200)
    pd.testing.assert_frame_equal(shop.events, synthetic_shop(users=500, items=200).events)
    assert len(reco.load(shop.events, shop.items)) == len(shop.events)
    middle = shop.events["timestamp"].median()
    for column in ("user", "item"):
        assert (shop.events.groupby(column)["timestamp"].min() > middle).sum() >= 10


@pytest.mark.filterwarnings("ignore:Rows left out")
@pytest.mark.parametrize("spelling", ["{}", "{}.0"])
def test_an_erased_user_leaves_the_rejected_rows_too(tmp_path, spelling):
    erased, other = spelling.format(196), spelling.format(7)
    lines = [f"{other},{item}" for item in "abcdef"]
    lines += [f"{erased},", f"{erased},a,too,long", f"{other},", f"{other},a,too,long"]
    (tmp_path / "events.csv").write_text("\n".join(["user,item", *lines]))
    data = without_users(reco.load(tmp_path / "events.csv"), {user_digest("196")})
    assert data.rejected["line"].tolist() == [10, 11]


@pytest.mark.filterwarnings("ignore:Rows left out")
def test_an_erased_user_is_found_in_a_column_of_numbers_with_gaps():
    events = pd.DataFrame({"user": [196, None, 7, 7, 7], "item": [None, *"abcd"]})
    data = without_users(reco.load(events), {user_digest("196")})
    assert data.rejected["reason"].tolist() == ["no user"]
