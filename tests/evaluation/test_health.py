from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import NO_OPINION, Scorer
from reco.evaluation.health import reload_faults, scoring_faults
from support import Constant, planted_events, planted_items

EVEN = pd.DataFrame({"user": ["u", "v"], "item": ["a", "b"]})
FLAT, NOT_FINITE = "it gives every item the same score", "it gives scores that are not finite"


@dataclass(frozen=True, eq=False)
class Stated(Scorer):
    scores: list

    def score(self, queries):
        return np.array(self.scores, np.float32)


@pytest.mark.parametrize(
    ("scores", "faults"),
    [
        ([[1, NO_OPINION], [1, 2]], []),
        ([[1, 1], [1, 2]], []),
        ([[1, 1], [2, 2]], [FLAT]),
        ([[1, 2], [1, np.inf]], [NOT_FINITE]),
    ],
)
def test_scores_must_be_finite_and_tell_items_apart_for_someone(scores, faults):
    assert scoring_faults(replace(reco.fit(Constant(), EVEN), scorer=Stated(scores))) == faults


def test_popular_is_sound_even_if_all_counts_are_equal():
    assert scoring_faults(reco.fit("popular", EVEN)) == []


def test_without_events_a_model_is_probed_with_first_clicks():
    catalogue = reco.load(items=planted_items())
    assert scoring_faults(reco.fit("tfidf", catalogue)) == []
    assert scoring_faults(reco.fit(Constant(), catalogue)) == [FLAT]


def test_a_saved_copy_must_load_and_give_the_same_lists(tmp_path):
    model, other = (reco.fit(kind, planted_events()) for kind in ("item_knn", "popular"))
    model.save(tmp_path / "saved")
    assert reload_faults(model, tmp_path / "saved") == []
    assert reload_faults(other, tmp_path / "saved") == ["its saved copy gives other lists"]
    assert "does not load" in reload_faults(model, tmp_path / "nothing")[0]
