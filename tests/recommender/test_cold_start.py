import numpy as np
import pandas as pd
import pytest

import reco
from reco.data.timing import popularity_half_life
from support import GENRES, genre_of, planted_events, planted_items, planted_ratings


@pytest.mark.parametrize("items", [None, planted_items()])
def test_questions_are_popular_and_varied(items):
    events = planted_events()
    craze = events[events["item"].str.startswith("horror")].assign(user=lambda e: e["user"] + "b")
    asked = reco.fit("popular", reco.load(pd.concat([events, craze]), items)).questions(6)["item"]
    assert genre_of(asked[0]) == "horror"
    assert set(asked.map(genre_of)) == set(GENRES)


@pytest.mark.parametrize("kind", ["als", "svd", "item_knn"])
def test_answers_are_a_history(kind):
    model = reco.fit(kind, planted_ratings())
    answers = {"horror1": 5, "horror2": True, "comedy1": False, "western1": 1}
    lists = model.recommend(history=answers, k=120)
    assert set(lists["item"][:5].map(genre_of)) == {"horror"}
    assert not lists["item"].isin(list(answers)).any()
    with pytest.raises(reco.InputError, match="rating from 1 to 5"):
        model.recommend(history={"horror1": 9})


def test_a_catalogue_without_events_gives_varied_lists_and_follows_a_first_click():
    model = reco.fit("tfidf", reco.load(items=planted_items()))
    assert set(model.recommend("anyone", 6)["item"].map(genre_of)) == set(GENRES)
    assert set(model.recommend(history=["horror1"])["item"].map(genre_of)) == {"horror"}


def test_a_factor_models_reason_names_the_history_that_counts():
    model = reco.fit("als", reco.load(planted_events(), planted_items()))
    lists = model.recommend(history=["horror1", "comedy1"], k=30, explain=True)
    for item, reason in zip(lists["item"], lists["reason"], strict=True):
        assert reason.startswith(f"Because you liked Film {genre_of(item)}1")


def test_where_items_pass_a_stranger_gets_what_is_popular_now():
    rng = np.random.default_rng(0)
    day = np.repeat(np.arange(100), np.linspace(120, 60, 100).astype(int))
    log = pd.DataFrame(
        {"user": rng.integers(2000, size=len(day)), "timestamp": 10**9 + 86_400 * day}
    )
    passing = reco.fit("item_knn", log.assign(item=day + rng.integers(10, size=len(day))))
    assert passing.recommend("nobody", 5)["item"].astype(int).min() > 90
    lasting = reco.load(log.assign(item=rng.zipf(1.5, len(day))))
    assert popularity_half_life(lasting) is None
