from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.fitter import Fitter
from reco.data.synthetic import synthetic_shop
from reco.tuning import Auto
from support import genre_of, planted_events, planted_ratings

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shop():
    made = synthetic_shop(users=1500, items=300)
    return reco.load(made.events, made.items)


def saved_files(model, folder):
    """Their names come from their content."""
    model.save(folder)
    return {path.name for path in folder.iterdir()}, (folder / "manifest.json").read_text()


def test_the_test_events_and_the_threads_change_no_setting_and_no_array(
    shop, tmp_path, monkeypatch
):
    test = reco.split(shop).test
    late = shop.events.times > test.past.events.times.max()
    items = np.where(
        late, np.random.default_rng(0).integers(300, size=len(shop)), shop.events.items
    )
    other = replace(shop, events=replace(shop.events, items=items.astype(np.int32)))
    assert other.fingerprint != shop.fingerprint
    found = []
    for threads, data in enumerate((shop, other), start=1):
        monkeypatch.setenv("RECO_THREADS", str(threads))
        model = reco.fit("auto", reco.split(data).test.past, trials=14)
        found.append(saved_files(model, tmp_path / str(threads)))
    assert found[0] == found[1]


def test_auto_is_not_worse_than_the_plain_models_and_starts_from_a_former_recipe(shop):
    test, former = reco.split(shop).test, reco.models.Ease(l2=33.0, half_life_days=20.0)
    tuning = Auto(trials=30).tune(test.past, Fitter(), former=former)
    assert len(tuning.attempts) == 30
    assert former in [attempt.model for attempt in tuning.attempts]
    assert [attempt.model.kind for attempt in tuning.finalists][1:] == ["weighted", "two_stage"]

    def ndcg(model):
        return reco.evaluate(reco.fit(model, test.past), test.future)["ndcg"].value

    assert ndcg(tuning.model) > max(map(ndcg, ["als", "item_knn", "popular"]))


def test_the_ranker_explains_itself_and_is_saved_as_text(shop, tmp_path):
    model = reco.fit("two_stage", shop, trees=30)
    lists = model.recommend(shop.users.ids[:5], explain=True)
    totals = [sum(cause.amount for cause in causes) for causes in lists["causes"]]
    np.testing.assert_allclose(totals, lists["score"], rtol=1e-3)
    assert lists["reason"].str.contains("Because you liked").any()
    assert "Tree=0" in saved_files(model, tmp_path)[1]
    copy = reco.Recommender.load(tmp_path)
    pd.testing.assert_frame_equal(copy.recommend(shop.users.ids[:5]), lists.iloc[:, :5])
    assert len(model.recommend(shop.users.ids[0], k=250, deny=lists["item"][:3])) == 250


def test_no_time_means_no_time_settings():
    tuning = Auto(trials=20).tune(reco.load(planted_events()[["user", "item"]]), Fitter())
    assert all(
        a.model == a.model.for_training and not a.model.half_life_days for a in tuning.attempts
    )


def test_too_small_a_budget_or_too_little_data_still_gives_a_model():
    assert len(reco.fit("auto", planted_events(), budget=0.001).recommend("u0")) == 10
    few = reco.fit("auto", planted_events(users=24))
    assert genre_of(few.recommend("u0")["item"][0]) == "western"


def test_ratings_as_the_objective():
    model = reco.fit("auto", planted_ratings(), objective="rmse", trials=6)
    liked, disliked = model.predict(["u0", "u0"], ["western3", "horror3"])
    assert liked > 4 > 2 > disliked
    with pytest.raises(reco.InputError, match="needs ratings"):
        reco.fit("auto", planted_events(), objective="rmse")
