from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import Scorer
from reco.data.queries import Queries
from reco.hybrids import FeatureCombination
from reco.ops.settings import Settings
from reco.scorers.signals import Signals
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


def items_of(model, user="u0", k=10):
    return model.recommend(user, k)["item"].tolist()


def test_mixed_gives_each_part_its_share_of_the_slots(data):
    mixed = reco.fit("mixed", data, parts=["popular", "item_knn"], shares=[1, 2])
    popular, near = (items_of(reco.fit(kind, data), k=4) for kind in ("popular", "item_knn"))
    assert set(items_of(mixed, k=len({*popular[:2], *near}))) == {*popular[:2], *near}


def test_a_cascade_refines_tiers_and_never_overturns_them(data):
    coarse = items_of(reco.fit("als", data), k=8)
    refined = items_of(reco.fit("cascade", data, first="als", second="popular", tier=4), k=8)
    assert [set(refined[:4]), set(refined[4:])] == [set(coarse[:4]), set(coarse[4:])]
    likes = data.to_frame()["item"].value_counts()
    assert likes[refined[:4]].is_monotonic_decreasing


@pytest.mark.parametrize("kind", ["feature_combination", "feature_augmentation"])
def test_content_lets_a_collaborative_model_reach_an_item_without_events(data, kind):
    assert "fresh" not in items_of(reco.fit("item_knn", data), k=11)
    lists = reco.fit(kind, data).recommend("u0", k=11)
    assert lists.set_index("item")["source"]["fresh"] == "model"


def test_meta_level_finds_neighbours_without_an_item_in_common(data):
    assert set(reco.fit("user_knn", data).recommend(history=["fresh"])["source"]) == {"fallback"}
    lists = reco.fit("meta_level", data).recommend(history=["fresh"])
    assert lists["item"].str.startswith("western").all()


def test_the_staged_example_goes_from_content_to_segment_to_factors(data):
    (staged,) = Settings.read(Path(__file__).parents[2] / "examples/staged").models
    model = reco.fit(staged, data)
    causes = [
        model.recommend(history=[f"horror{n}" for n in range(length)], k=1, explain=True)["causes"][
            0
        ]
        for length in (2, 6, 16)
    ]
    assert [found[0].part.split()[0] for found in causes] == ["tfidf", "segment", "als"]


def test_feature_combination_keeps_the_baskets():
    events = planted_events().drop(columns="timestamp").assign(basket=lambda e: e.index // 5)
    hybrid = FeatureCombination(model={"kind": "cooccurrence", "by": "basket"})
    combined = reco.fit(hybrid, reco.load(events, planted_items()))
    assert combined.recommend("u0", k=3)["item"].str.startswith("western").all()


def test_an_asker_without_events_takes_no_time_from_the_one_before_in_a_batch(data):
    signals, item = Signals.fitted(data), np.array([0])
    alone = signals.of(Queries.of_users(data, np.array([-1])), np.array([0]), item)
    second = signals.of(Queries.of_users(data, np.array([0, -1])), np.array([1]), item)
    np.testing.assert_array_equal(alone, second)
