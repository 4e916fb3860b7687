"""Each model's scores against its formula in dense NumPy."""

import numpy as np
import pandas as pd
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import reco
from reco.models import ItemKnn
from reco.scorers.factors import Factors
from support import dataset, planted_events, planted_items


@pytest.fixture(scope="module")
def data():
    events = planted_events()
    return reco.load(events.assign(weight=np.random.default_rng(0).uniform(1, 9, len(events))))


def scores_of(model):
    return model.scorer.score(model.queries(np.arange(len(model.users)))).toarray()


def nearest_cosines(vectors, neighbours, shrinkage):
    norms = np.linalg.norm(vectors, axis=1)
    cosines = vectors @ vectors.T / (np.outer(norms, norms) + shrinkage)
    np.fill_diagonal(cosines, 0)
    return cosines * (cosines >= np.sort(cosines)[:, [-neighbours]])


def test_item_knn(data):
    matrix, model = (
        data.strengths.toarray(),
        reco.fit("item_knn", data, neighbours=7, shrinkage=3, min_support=1),
    )
    np.testing.assert_allclose(
        scores_of(model), matrix @ nearest_cosines(matrix.T, 7, 3), rtol=1e-4
    )


@pytest.mark.parametrize("shrinkage", [0, 30])
def test_user_knn_never_counts_the_user_as_their_own_neighbour(data, shrinkage):
    matrix = data.strengths.toarray()
    model = reco.fit("user_knn", data, neighbours=3, shrinkage=shrinkage, min_support=1)
    expected = nearest_cosines(matrix, 3, shrinkage) @ matrix
    np.testing.assert_allclose(scores_of(model), expected, rtol=1e-4)


def test_factors_score_as_implicits_own_user_step_does(data):
    confidences = csr_matrix(data.strengths, copy=True)
    confidences.data = 1 + 2 * confidences.data
    with threadpool_limits(1, "blas"):
        theirs = AlternatingLeastSquares(8, regularization=5, random_state=0)
        theirs.fit(confidences, show_progress=False)
    users = np.arange(len(data.users))
    expected = theirs.recalculate_user(users, confidences) @ theirs.item_factors.T
    ours = Factors.of(theirs.item_factors, 5.0, 2.0, data)
    np.testing.assert_allclose(ours.user_vectors @ ours.item_vectors.T, expected, atol=2e-3)


def test_tfidf_reaches_an_item_without_events():
    new = pd.DataFrame({"item": ["fresh"], "title": ["Film"], "genre": ["HORROR"]})
    model = reco.fit("tfidf", reco.load(planted_events(), pd.concat([planted_items(), new])))
    assert model.recommend(history=["horror1", "horror2"], k=1)["item"].tolist() == ["fresh"]


@pytest.mark.parametrize("kind", ["item_knn", "user_knn", "svd", "neural", "weighted"])
def test_predicted_ratings_follow_taste_and_stay_on_the_scale(kind):
    rng = np.random.default_rng(0)
    rows = [
        (u, i, 5 if u % 2 == i % 2 else 1)
        for u in range(80)
        for i in range(30)
        if rng.random() < 0.6
    ]
    rows = [row for row in rows if row[0] > 0 or row[1] > 1]
    settings = {"parts": ["item_knn", "user_knn", "als"], "weights": [1, 1, 1]}
    data = reco.load(pd.DataFrame(rows, columns=["user", "item", "rating"]))
    model = reco.fit(kind, data, **(settings if kind == "weighted" else {}))
    liked, disliked, stranger, unknown = model.predict([0, 0, "new", 0], [0, 1, 0, "new"])
    assert 1 <= disliked < 2 < 4 < liked <= 5
    assert [stranger, unknown] == pytest.approx([3, 3], abs=0.8)


def test_a_low_rating_is_seen_but_recommends_nothing():
    rows = [("u", "bad", 1), ("u", "good", 5), ("v", "bad", 5), ("v", "sequel", 5)]
    model = reco.fit("item_knn", dataset(rows, ("user", "item", "rating")))
    assert model.recommend("u")[["item", "source"]].to_numpy().tolist() == [["sequel", "fallback"]]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("item_kn", {}, "Did you mean 'item_knn'"),
        ("item_knn", {"neighbors": 5}, "Did you mean 'neighbours'"),
        ("als", {"factors": 0}, "'factors'.*greater than 0"),
        ("svd", {}, "needs ratings"),
        ("item_knn", {"similarity": "pearson"}, "needs ratings"),
        ("item_knn", {"similarity": "msd", "weighting": "bm25"}, "goes with"),
        ("demographic", {}, "--users"),
        ("social", {}, "--friends"),
        ("embedding", {}, "needs an item table"),
        ("tfidf", {}, "needs an item table"),
        ("weighted", {"parts": ["als", "tfidf"]}, "needs an item table"),
        ("weighted", {"parts": ["als"], "weights": [1, 2]}, "one weight for each"),
        ("switching", {"warm": {"kind": "als", "factor": 3}}, "Did you mean 'factors'"),
    ],
)
def test_mistakes_are_named(data, kind, settings, message):
    with pytest.raises(reco.InputError, match=message):
        reco.fit(kind, data, **settings)


def test_a_typed_model_takes_further_settings(data):
    assert reco.fit(ItemKnn(neighbours=5), data, shrinkage=1).model == ItemKnn(
        neighbours=5, shrinkage=1
    )


@pytest.mark.parametrize(("kind", "setting"), [("bpr", "learning_rate"), ("als", "alpha")])
def test_implicits_divergence_names_the_setting(kind, setting):
    with pytest.raises(reco.InputError, match=setting):
        reco.fit(kind, planted_events(), **{setting: 1e30})
