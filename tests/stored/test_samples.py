"""What an earlier reco stored must go on opening. Add a sample for a new format; never redo one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import reco
from reco.data.reading.location import Location
from reco.feedback import live_tests
from reco.feedback.store import EventStore

HERE = Path(__file__).parent


@pytest.mark.parametrize("sample", sorted(HERE.glob("model-*")), ids=lambda path: path.name)
def test_a_saved_model_gives_the_lists_that_it_gave(sample, tmp_path):
    model = reco.Recommender.load(shutil.copytree(sample / "saved", tmp_path / "saved"))
    expected = pd.read_csv(sample / "lists.csv")
    found = model.recommend(expected["user"].unique(), 3)
    assert list(found["item"]) == list(expected["item"])
    assert list(found["score"]) == pytest.approx(list(expected["score"]), rel=1e-3)


@pytest.mark.parametrize("sample", sorted(HERE.glob("store-*.sql")), ids=lambda path: path.name)
def test_an_event_store_keeps_all_that_it_held(sample, tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.db")) as connection:
        connection.executescript(sample.read_text())
    store = EventStore(Location(str(tmp_path / "events.db")))
    assert store.events()[["user", "event", "quantity"]].to_numpy().tolist() == [
        ["u0", "purchase", 2]
    ]
    news = store.news()
    assert ([post.change for post in news.changes], len(news.erased)) == (
        [("horror1", "price", 5)],
        1,
    )
    assert live_tests.latest_first(store, "reco")[0].plan.versions == ("1", "2")
    assert store.erase("u0") == {"events": 1, "lists": 1}
