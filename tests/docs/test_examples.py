"""The manual's examples, as they stand. Those of serving.md run in test_serving.py."""

import shlex
import shutil
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest

import reco
from commands import command, environment
from manual import ROOT, examples
from reco.data.reading.location import Location
from reco.feedback.store import EventStore
from sites import register, site
from support import planted_events

pytestmark = pytest.mark.slow

NEVER_END = ("serve", "up")
"""They have tests of their own."""


def follow(page, folder, section=None):
    """Gives each command's output."""
    text = "".join(examples(page, "sh", section))
    lines = [shlex.split(line, comments=True) for line in text.splitlines()]
    return {
        " ".join(words[1:]): command(*words[1:], cwd=folder).stdout
        for words in lines
        if words[:1] == ["reco"] and words[1] not in NEVER_END
    }


@pytest.fixture
def films(folder):
    """With so few users that `auto` spends none of its budget."""
    ids, rng = (
        ["1", "2", "47", "50", "318", "3114", "72998", *"abcdefghijklm"],
        np.random.default_rng(0),
    )
    ratings = pd.DataFrame(product(range(1, 26), ids), columns=["userId", "movieId"])
    ratings = ratings.sample(frac=0.5, random_state=0)
    ratings = ratings.assign(rating=rng.integers(1, 6, 250), timestamp=10**9 + np.arange(250))
    ratings.to_csv("ratings.csv", index=False)
    titles = ["Toy Story (1995)", *(f"Film {id}" for id in ids[1:])]
    movies = pd.DataFrame({"movieId": ids, "title": titles, "genres": ["Comedy", "Drama|War"] * 10})
    movies.to_csv("movies.csv", index=False)
    people = pd.DataFrame({"userId": range(1, 26), "age": range(20, 45)})
    people.to_csv("users.csv", index=False)
    return folder


@pytest.mark.parametrize("page", ["README.md", "python.md"])
def test_python(films, page):
    names = {}
    exec("".join(examples(page, "python")), names)
    assert len(names["model"].recommend("1", k=3)) == 3


def test_the_readme_and_then_mlflow_and_the_flows(films):
    assert "Because you liked" in follow("README.md", films)["recommend 1 --explain"]
    (films / "reco.toml").write_text('data.events = "ratings.csv"\nmodels = ["popular"]')
    script = "".join(examples("commands.md", "python"))
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)
    assert len(list(films.glob(".reco/runs/*/decision.json"))) == 3


def test_operations(folder):
    planted_events(users=24).to_csv("events.csv", index=False)
    assert "promoted" in follow("operations.md", folder)["run"]


def test_experiments(folder):
    events = planted_events().sort_values("timestamp")
    events[:-300].to_csv("events.csv", index=False)
    events[-300:].to_csv("newer.csv", index=False)
    for alias, kind in (("previous", "popular"), ("champion", "item_knn"), ("challenger", "als")):
        register(folder, reco.fit(kind, events[:-300]), alias)
    (folder / "reco.toml").write_text("[placements.home]\nexploration = 0.5")
    store = EventStore(Location(str(folder / ".reco/events.db")))
    with site(store, placements={"home": {"exploration": 0.5}}) as client:
        for user in range(20):
            client.ask(user=f"u{user}", placement="home")
    log = pd.DataFrame({"id": range(100), "group": ["a", "b"] * 50, "impressions": 9})
    log.assign(clicks=log["id"] % 5).to_csv("log.csv", index=False)
    bandit = pd.DataFrame({"item": [1, 2] * 50, "reward": [0, 1] * 50, "propensity": 0.5})
    bandit.to_csv("bandit.csv", index=False)
    *_, replay = follow("experiments.md", folder).values()
    assert "version 2 is better than version 1" in replay


@pytest.mark.parametrize(
    ("section", "example", "sets", "asked", "answer"),
    [
        ("A film site", "films", ["ml-latest-small", "tmdb"], "Horror --explain", "Aliens"),
        ("A shop", "shop", ["online-retail"], "bought_together", "REGENCY TEACUP"),
        ("A news feed", "news", ["deskdrop"], "-1032019229384696495", "New"),
    ],
)
def test_guides(real_data, folder, section, example, sets, asked, answer):
    for name in sets:
        for file in (real_data / name).iterdir():
            shutil.copy(file, folder)
    settings = (ROOT / "examples" / example / "reco.toml").read_text()
    (folder / "reco.toml").write_text(
        f'models = ["item_knn"]\n{settings}'
    )  # Tuning takes a minute.
    outputs = follow("guides.md", folder, section)
    assert answer in next(output for line, output in outputs.items() if line.endswith(asked))
