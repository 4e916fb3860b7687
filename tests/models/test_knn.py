"""Every similarity and way to predict, against its definition in plain NumPy."""

import numpy as np
import pandas as pd
import pytest

import reco

RNG = np.random.default_rng(0)
RATINGS = np.where(RNG.random((25, 18)) < 0.55, RNG.integers(1, 6, (25, 18)), np.nan)
EVENTS = pd.DataFrame(RATINGS).stack().dropna().rename_axis(["user", "item"]).rename("rating")
DATA = reco.load(EVENTS.reset_index())
RAW = {"shrinkage": 0, "min_support": 1, "neighbours": 100}


def cosine(x, y):
    return x @ y / np.sqrt(x @ x * (y @ y)) if x.any() and y.any() else np.nan


def defined(name, x, y, means):
    """Between two rows of ratings, whose columns have these means."""
    both, either = ~np.isnan(x + y), ~np.isnan(x) | ~np.isnan(y)
    a, b, likes = x[both], y[both], (x > 3.4, y > 3.4)
    if not both.any():
        return np.nan
    return {
        "cosine": lambda: cosine(likes[0] * 1.0, likes[1] * 1.0) or np.nan,
        "jaccard": lambda: (likes[0] & likes[1]).sum() / (likes[0] | likes[1]).sum() or np.nan,
        "agreement": lambda: (2 * (likes[0] == likes[1])[both] - 1).sum() / either.sum(),
        "pearson": lambda: cosine(a - a.mean(), b - b.mean()),
        "adjusted_cosine": lambda: cosine(a - means[both], b - means[both]),
        "constrained_pearson": lambda: cosine(a - 3, b - 3),
        "rating_cosine": lambda: cosine(a, b),
        "msd": lambda: 1 / (1 + np.mean((a - b) ** 2)),
        "euclidean": lambda: 1 / (1 + np.linalg.norm(a - b)),
    }[name]()


def similarities(name, rows):
    means = np.nanmean(rows, axis=0)
    found = np.array([[defined(name, x, y, means) for y in rows] for x in rows])
    np.fill_diagonal(found, 0)
    return np.nan_to_num(found)


def by_id(matrix, rows, columns):
    return matrix.toarray()[np.ix_(*(np.argsort(v.ids.astype(int)) for v in (rows, columns)))]


NAMES = ["cosine", "jaccard", "agreement", "pearson", "adjusted_cosine", "constrained_pearson"]
NAMES += ["rating_cosine", "msd", "euclidean"]


@pytest.mark.parametrize("name", NAMES)
def test_similarities(name):
    items = reco.fit("item_knn", DATA, similarity=name, **RAW).scorer.weights
    np.testing.assert_allclose(
        by_id(items, DATA.items, DATA.items), similarities(name, RATINGS.T), atol=1e-5
    )
    model = reco.fit("user_knn", DATA, similarity=name, **RAW)
    users = by_id(model.scorer.people(model.queries(np.arange(25))), DATA.users, DATA.users)
    np.testing.assert_allclose(users, np.maximum(similarities(name, RATINGS), 0), atol=1e-5)


def test_shrinkage_and_support_weaken_thin_evidence():
    rated = ~np.isnan(RATINGS.T) * 1.0
    shared = rated @ rated.T
    model = reco.fit("item_knn", DATA, similarity="pearson", shrinkage=10, min_support=7)
    expected = similarities("pearson", RATINGS.T) * shared / (shared + 10) * (shared >= 7)
    np.testing.assert_allclose(
        by_id(model.scorer.weights, DATA.items, DATA.items), expected, atol=1e-5
    )


@pytest.mark.parametrize("weighting", ["tfidf", "bm25"])
def test_weighting(weighting):
    likes = (RATINGS.T > 3.4) * 1.0
    lengths = likes.sum(axis=1, keepdims=True)
    if weighting == "bm25":
        likes = likes * 2.2 / (likes + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    likes = likes * np.log1p(18 / (1 + (likes > 0).sum(axis=0)))
    expected = np.array([[cosine(x, y) * (x is not y) for y in likes] for x in likes]) * (
        1 - np.eye(18)
    )
    weights = reco.fit("item_knn", DATA, weighting=weighting, **RAW).scorer.weights
    np.testing.assert_allclose(by_id(weights, DATA.items, DATA.items), expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["item_knn", "user_knn"])
@pytest.mark.parametrize("prediction", ["plain", "mean_centred"])
def test_ratings_come_from_the_nearest_that_have_one(kind, prediction):
    rows = RATINGS.T if kind == "item_knn" else RATINGS
    alike = similarities("adjusted_cosine", rows)
    bases = np.nanmean(rows, axis=1) * (prediction == "mean_centred")
    settings = RAW | {"similarity": "adjusted_cosine", "neighbours": 3, "prediction": prediction}
    model = reco.fit(kind, DATA, **settings)
    for row, column in np.argwhere(np.isnan(rows))[::5]:
        weights = np.maximum(alike[row], 0) * ~np.isnan(rows[:, column])
        nearest = [n for n in np.argsort(-weights)[:3] if weights[n] > 0]
        if nearest:
            moved = np.average(rows[nearest, column] - bases[nearest], weights=weights[nearest])
            pair = (column, row) if kind == "item_knn" else (row, column)
            assert model.predict(*pair)[0] == pytest.approx(
                np.clip(bases[row] + moved, 1, 5), abs=1e-4
            )


BASKETS = pd.DataFrame(
    [(1, "bread", "A"), (1, "butter", "A"), (1, "jam", "B"), (2, "bread", "C"), (2, "butter", "C"),
     (3, "bread", "D"), (3, "jam", "E"), (4, "tea", "F")],
    columns=["user", "item", "order_id"],
)  # fmt: skip


@pytest.mark.parametrize(
    ("by", "measure", "expected"),
    [
        ("user", "count", {"butter": 2, "jam": 2}),
        ("user", "confidence", {"butter": 2 / 3, "jam": 2 / 3}),
        ("user", "lift", {"butter": 4 / 3, "jam": 4 / 3}),
        ("basket", "lift", {"butter": 2}),
    ],
)
def test_cooccurrence(by, measure, expected):
    also = reco.fit("cooccurrence", BASKETS, by=by, measure=measure).similar("bread")
    assert dict(also[also["source"] == "model"][["similar", "score"]].to_numpy()) == pytest.approx(
        expected
    )


@pytest.mark.slow
def test_avatar(real_data):
    films = reco.load(real_data / "ml-latest-small/ratings.csv")
    raw = reco.fit("item_knn", films, similarity="pearson", **RAW | {"neighbours": 10_000})
    found = raw.similar("72998", k=10_000).set_index("similar")["score"]
    published = {"2072": 0.353553, "69757": 0.131120, "8169": 0.785714, "2572": 0.265637}
    published["58293"] = -0.075431
    assert found[list(published)].to_dict() == pytest.approx(published, abs=5.5e-7)
    for settings in ({}, {"similarity": "pearson"}):
        assert (
            "8169"
            not in reco.fit("item_knn", films, **settings).similar("72998", 100)["similar"].tolist()
        )
