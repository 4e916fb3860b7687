from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import Scorer
from support import planted_events, planted_items


@dataclass(frozen=True, eq=False)
class Lookup(Scorer):
    table: np.ndarray

    def score(self, queries):
        return self.table[queries.users]


class Memoriser(reco.Model):
    """Perfect on the events it was fitted on, loud, and useless on any others."""

    kind: Literal["memoriser"] = "memoriser"

    def fit(self, data, fitter):
        noise = np.random.default_rng(0).random(data.strengths.shape, "f")
        return Lookup(1000 * (5 * data.strengths.toarray() + noise))


@pytest.fixture(scope="module")
def data():
    new = pd.DataFrame({"item": ["fresh"], "title": ["Film"], "genre": ["western"]})
    return reco.load(planted_events(), pd.concat([planted_items(), new]))


def test_weights_are_learned_on_events_that_the_parts_never_saw(data):
    blend = reco.fit("weighted", data, parts=[Memoriser(), "item_knn"]).scorer
    weights = dict(zip((type(part).__name__ for part in blend.parts), blend.weights, strict=True))
    assert weights["ItemItem"] > 0.5
    assert sum(weights.values()) == pytest.approx(1)


def test_the_scale_of_a_parts_scores_does_not_matter(data):
    model = reco.fit("weighted", data, parts=[Memoriser(), "item_knn"], weights=[1, 1])
    assert model.recommend("u0", k=3)["item"].str.startswith("western").all()


@pytest.mark.parametrize("kind", ["weighted", "switching"])
def test_default_hybrids_do_without_item_text(kind):
    model = reco.fit(kind, reco.load(planted_events()))
    assert model.recommend("u0", k=5)["item"].str.startswith("western").all()


def test_switching_goes_by_how_much_is_known_of_the_user(data):
    model = reco.fit("switching", data, warm="als", cold="popular", min_item_likes=0)
    for history, part in (
        (["horror1", "horror2"], "popular"),
        (["horror1", "horror2", "horror3"], "als"),
    ):
        expected = reco.fit(part, data).recommend(history=history)["item"]
        assert model.recommend(history=history)["item"].tolist() == expected.tolist()


def test_switching_lets_a_new_item_reach_a_known_user(data):
    assert "fresh" in reco.fit("switching", data).recommend("u0", k=11)["item"].tolist()
    assert "fresh" not in reco.fit("switching", data).recommend("u1", k=10)["item"].tolist()
