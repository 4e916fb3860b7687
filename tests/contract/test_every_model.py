"""What every model must do, with no settings."""

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.fitter import Fitter
from reco.core.model import as_model, model_kinds
from reco.evaluation.health import scoring_faults
from support import GENRES, KINDS, dataset, equipped, genre_of, planted_ratings, planted_sides

pytestmark = pytest.mark.slow

USERS = [f"u{n}" for n in range(240)]
IMPERSONAL = ("popular", "baseline")
HYBRIDS = [kind for kind in KINDS if model_kinds()[kind].__module__.startswith("reco.hybrids")]
SHARED_FITS = Fitter()


def planted():
    return reco.load(planted_ratings(), **planted_sides())


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def data():
    return planted()


@pytest.fixture(scope="module")
def model(kind, data):
    return reco.fit(kind, data)


def listed(table):
    return table["item"].tolist()


def test_finds_the_planted_genre_where_popularity_cannot(kind, model):
    lists = model.recommend(USERS, k=5)
    own = [GENRES[int(user[1:]) % len(GENRES)] for user in lists["user"]]
    share = (lists["item"].map(genre_of) == own).mean()
    assert share < 0.3 if kind in IMPERSONAL else share > 0.9


def test_lists_are_full_sorted_distinct_and_unseen(model, data):
    lists = model.recommend(USERS, k=15)
    assert list(lists.columns) == ["user", "item", "rank", "score", "source"]
    assert lists["rank"].tolist() == list(range(1, 16)) * len(USERS)
    assert (np.diff(lists["score"].to_numpy().reshape(-1, 15)) <= 0).all()
    assert not lists.duplicated(["user", "item"]).any()
    assert lists.merge(data.to_frame(), on=["user", "item"]).empty


def test_a_visitor_with_a_stored_users_history_gets_their_list(kind, model, data):
    history = data.to_frame().query("user == 'u7'").set_index("item")["rating"].to_dict()
    visitor, stored = (
        model.recommend(history=history, profile={"club": "musical"}),
        model.recommend("u7"),
    )
    if kind in ("social", "two_stage"):  # A visitor has no friends, and their events are of today.
        assert set(visitor["item"].map(genre_of)) == {"musical"}
    else:
        np.testing.assert_allclose(visitor["score"], stored["score"], atol=1e-3)


def test_every_slot_has_a_reason_whose_causes_add_up_to_its_score(model):
    lists = model.recommend(USERS[:3], k=12, explain=True)
    pd.testing.assert_frame_equal(lists.iloc[:, :5], model.recommend(USERS[:3], k=12))
    own = lists[lists["source"] == "model"]
    totals = [sum(cause.amount for cause in causes) for causes in own["causes"]]
    np.testing.assert_allclose(totals, own["score"], rtol=1e-3, atol=1e-3)
    assert (lists["reason"].str.len() > 5).all()
    assert not lists["reason"].str.contains(r"\bu\d").any()
    assert not lists["reason"][:5].str.startswith("Suggested").any()


@pytest.mark.parametrize("hybrid", HYBRIDS)
def test_can_be_a_part_of_any_hybrid(kind, hybrid, data):
    places = {
        "weighted": {"parts": [kind, "item_knn"], "weights": [1, 1]},
        "mixed": {"parts": [kind, "item_knn"]},
        "switching": {"warm": kind},
        "cascade": {"first": "item_knn", "second": kind},
        "feature_combination": {"model": kind},
        "feature_augmentation": {"source": kind, "model": "item_knn"},
        "meta_level": {"source": kind},
        "two_stage": {"parts": [kind, "item_knn"], "windows": 1, "trees": 5},
    }
    model = reco.Recommender.fit(as_model({"kind": hybrid, **places[hybrid]}), data, SHARED_FITS)
    lists = model.recommend(["u1", "stranger"], k=3, explain=True)
    assert len(lists) == 6
    assert np.isfinite(lists["score"]).all()
    assert len(model.similar("horror1", k=3)) == 3


def test_one_user_alone_gets_what_they_get_in_a_batch(model):
    batch = model.recommend(USERS).query("user == 'u200'")
    np.testing.assert_allclose(model.recommend("u200")["score"], batch["score"], atol=1e-4)


def test_a_history_joins_the_stored_one(model):
    first = listed(model.recommend("u1", k=3))
    assert first[0] not in listed(model.recommend("u1", k=200, history=[first[0]]))
    assert len(model.recommend("u1", k=200, history=[first[0]])) == 120 - 16


def test_similar_items_share_the_genre(kind, model):
    table = model.similar(["horror3", "comedy0"], k=5)
    assert list(table.columns[:4]) == ["item", "similar", "rank", "score"]
    assert len(table) == 10
    assert (table["item"] != table["similar"]).all()
    if kind not in (*IMPERSONAL, "demographic"):
        assert (table["item"].map(genre_of) == table["similar"].map(genre_of)).all()


def test_saved_copy_gives_the_same_lists_without_pickle(model, tmp_path):
    model.save(tmp_path / "saved")
    assert {path.suffix for path in (tmp_path / "saved").iterdir()} == {".json", ".npy", ".parquet"}
    copy = reco.Recommender.load(tmp_path / "saved")
    assert copy.model == model.model
    assert copy.trained_until == model.trained_until
    pd.testing.assert_frame_equal(copy.recommend(USERS), model.recommend(USERS))


def test_settings_survive_json(model):
    assert as_model(model.model.model_dump(mode="json")).recipe == model.model.recipe


def test_is_healthy(model):
    assert scoring_faults(model) == []


def test_fitting_leaves_the_data_as_it_was(kind):
    data = planted()
    before = data.strengths.copy(), data.histories.items.copy()
    reco.fit(kind, data).recommend(USERS)
    np.testing.assert_array_equal(data.strengths.indices, before[0].indices)
    np.testing.assert_array_equal(data.strengths.data, before[0].data)
    np.testing.assert_array_equal(data.histories.items, before[1])


def test_no_users_give_an_empty_table(model):
    assert model.recommend([]).empty


def test_can_be_fitted_on_no_events_at_all(kind, data):
    nothing = data.where(np.zeros(len(data), bool))
    assert len(reco.Recommender.fit(as_model(kind), nothing, Fitter()).recommend("u1")) == 10


def test_case_1_ids_come_back_as_written(kind, tmp_path):
    ids = ["007", "7", "NA", "1e3", "9007199254740993"]
    (tmp_path / "e.csv").write_text(
        "user,item\n" + "".join(f"u{n},{i}\n" for n, i in enumerate(ids))
    )
    model = reco.fit(kind, equipped(reco.load(tmp_path / "e.csv").to_frame()))
    assert sorted(listed(model.recommend("new"))) == sorted(ids)


def test_case_2_an_integer_finds_the_user_of_that_text(kind):
    model = reco.fit(kind, dataset([("196", "a"), ("2", "a"), ("2", "b"), ("3", "c")]))
    for asked in (196, [196], np.array([196]), pd.Series([196.0])):
        pd.testing.assert_frame_equal(model.recommend(asked), model.recommend(["196"]))
    assert "a" not in listed(model.recommend(196))


def test_case_4_a_short_list_is_not_padded(kind):
    model = reco.fit(kind, dataset([("u", "a"), ("u", "b"), ("v", "a"), ("v", "c")]))
    assert listed(model.recommend("u", k=3)) == ["c"]


def test_case_5_allowed_but_seen_is_not_offered(kind):
    model = reco.fit(kind, dataset([("u", "a"), ("v", "a"), ("v", "c"), ("w", "b")]))
    assert listed(model.recommend("u", k=5, allow={"a", "b"})) == ["b"]
    assert listed(model.recommend("u", allow=[])) == []


def test_case_6_denied_items_leave_a_full_sorted_list(model):
    ten = listed(model.recommend("u3", k=10))
    two = model.recommend("u3", k=2, allow=ten, deny=ten[-3:])
    assert len(two) == 2
    assert set(listed(two)) <= set(ten[:-3])
    assert two["score"].is_monotonic_decreasing


def test_filters_act_before_the_list_is_cut(model):
    allowed = [f"mystery{n}" for n in range(12)]
    lists = listed(model.recommend("u0", k=10, allow=allowed))
    assert len(lists) == 10
    assert set(lists) <= set(allowed)


def test_case_7_strangers_and_loners_get_the_fallback(kind):
    loner = pd.DataFrame({"user": ["loner"], "item": ["odd"], "timestamp": [1_700_000_000]})
    model = reco.fit(kind, reco.load(pd.concat([planted_ratings(), loner]), **planted_sides()))
    stranger, alone = model.recommend("never seen"), model.recommend("loner")
    assert len(stranger) == len(alone) == 10
    assert set(stranger["source"]) == {"fallback"}
    assert set(alone["source"]) == {"model" if kind in IMPERSONAL else "fallback"}


def test_case_13_more_factors_than_the_data_can_fill(kind):
    data = dataset([(f"u{n}", f"i{n}") for n in range(10)])
    model = reco.fit(
        kind, data, **({"factors": 15} if "factors" in model_kinds()[kind].model_fields else {})
    )
    lists = model.recommend([f"u{n}" for n in range(10)], k=5)
    assert len(lists) == 50
    assert np.isfinite(lists["score"]).all()


def test_case_14_zero_is_a_rating(kind):
    data = dataset([("u1", "a", 0), ("u2", "a", 1), ("u2", "b", 0)], ("user", "item", "rating"))
    model = reco.fit(kind, data)
    assert len(data) == 3
    assert listed(model.recommend("u1")) == ["b"]
    assert np.isfinite(model.similar(["a", "b"])["score"]).all()
    if model.scorer.predicts_ratings:
        assert 0 <= model.predict(["u1"], ["b"])[0] < 0.5


def test_case_16_threads_and_row_order_change_nothing(kind, monkeypatch):
    events = planted_ratings(users=360).assign(timestamp=lambda e: e["timestamp"] // 10**6)
    tables = []
    for threads in (1, 4):
        monkeypatch.setenv("RECO_THREADS", str(threads))
        sources = {"events": events, **planted_sides(360)}
        shuffled = {name: t.sample(frac=1, random_state=threads) for name, t in sources.items()}
        tables.append(reco.fit(kind, reco.load(**shuffled)).recommend(events["user"].unique()))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_every_setting_is_described(kind):
    model = model_kinds()[kind]
    if not model.__module__.startswith("reco."):
        pytest.skip("Only built-in models are in the reference")
    assert {name for name, field in model.model_fields.items() if not field.description} <= {"kind"}
