import subprocess
import sys

import pandas as pd
import pytest

import reco

TITLES = {
    "1": "Toy Story (1995)",
    "2": "Toy Story 2 (1999)",
    "3": "Emma (1996)",
    "4": "Emma (1996)",
    "5": "Matrix, The (1999)",
    "6": "Amélie (2001)",
    "7": "1",
}


@pytest.fixture(scope="module")
def model():
    events = pd.DataFrame({"user": list("aabbbcd"), "item": list("1212345")})
    items = pd.DataFrame({"movieId": TITLES.keys(), "title": TITLES.values()})
    return reco.fit("item_knn", reco.load(events, items), min_support=1)


@pytest.mark.parametrize(
    ("name", "item"),
    [("Toy Story", "1"), ("toy story 2", "2"), ("The Matrix", "5"), ("amelie", "6"), (1, "1")],
)
def test_an_item_is_found_by_id_and_then_by_title(model, name, item):
    assert model.find_item(name) == item


def test_a_shared_title_lists_both_items(model):
    with pytest.raises(reco.InputError, match=r"2 items fit(.|\n)*3  Emma(.|\n)*4  Emma"):
        model.similar("Emma (1996)")


def test_the_fallback_follows_the_model_in_order_of_popularity(model):
    table = model.recommend("a", k=5)
    assert table["source"].tolist() == ["model"] + ["fallback"] * 4
    assert table["item"][0] == "3"
    assert set(table["item"][1:3]) == {"4", "5"}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.recommend(), "who the lists are for"),
        (lambda m: m.recommend("a", k=0), "k must be"),
        (lambda m: m.recommend("a", k=2.5), "k must be"),
        (lambda m: m.similar("Jaws"), "No item has the id or title 'Jaws'"),
        (lambda m: m.predict(["a"], ["1", "2"]), "pairs"),
        (lambda m: m.predict(["a"], ["1"]), "without ratings"),
    ],
)
def test_bad_requests_are_named(model, call, message):
    with pytest.raises(reco.InputError, match=message):
        call(model)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import reco, reco.cli", "prefect mlflow great_expectations numba pandas"),
        (
            "import reco, pandas as pd; e = pd.DataFrame({'user': [1, 2], 'item': [1, 2]});"
            "reco.evaluate(reco.fit('weighted', e), e.assign(item=[2, 1]))",
            "prefect mlflow great_expectations",
        ),
    ],
)
def test_heavy_libraries_stay_unloaded(code, unwanted, tmp_path):
    check = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], cwd=tmp_path, text=True)
    assert not set(unwanted.split()) & set(loaded.split())
    assert not list(tmp_path.iterdir())


def test_a_repeat_is_not_explained_by_itself():
    events = pd.DataFrame({"user": list("aabb"), "item": list("1212")})
    lists = reco.fit("item_knn", reco.load(events, repeats=True)).recommend("a", explain=True)
    assert set(lists["reason"]) == {"You have chosen this before"}
