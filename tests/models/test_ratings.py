import numpy as np
import pandas as pd
import pytest

import reco
from reco.executor import map_blocks
from reco.kernels.descent import Network, descend, forward


def low_rank(rank, scale=1.0):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((300, rank)) @ rng.standard_normal((rank, 80)) / np.sqrt(rank)
    users, items = np.nonzero(rng.random(truth.shape) < 0.6)
    ratings = scale * (3 + truth[users, items] + rng.normal(0, 0.3, len(users)))
    events = pd.DataFrame({"user": users, "item": items, "rating": ratings})
    return reco.holdouts(reco.load(events, scale=(-9 * scale, 15 * scale)), "random")[0]


def rmse(kind, holdout, **settings):
    return reco.evaluate(reco.fit(kind, holdout.past, **settings), holdout.future)["rmse"].value


@pytest.mark.parametrize("kind", ["svd", "neural", "bayesian_mf"])
@pytest.mark.parametrize("scale", [0.1, 1, 25])
def test_factors_find_what_biases_cannot_on_any_scale(kind, scale):
    holdout = low_rank(3, scale)
    assert rmse(kind, holdout) < 0.6 * rmse("baseline", holdout)


def test_cross_validation_takes_enough_factors():
    holdout = low_rank(6)
    assert reco.fit("svd", holdout.past, factors="auto").scorer.item_vectors.shape[1] > 6
    assert rmse("svd", holdout, factors="auto") < 0.8 * rmse("svd", holdout, factors=2)


def test_divergence_is_named():
    with pytest.raises(reco.InputError, match="learning_rate"):
        reco.fit("svd", low_rank(3).past, learning_rate=5)


def test_a_step_of_descent_follows_the_gradient():
    rng = np.random.default_rng(0)
    users, items, layer, outputs = (
        rng.normal(0, 0.5, s).astype("f") for s in [(1, 4), (1, 4), (5, 7), 5]
    )
    network, zero = Network(items, layer, outputs, 0.0, 0.0, 0.0), np.zeros(1, int)

    def slopes(weights):
        found = np.zeros(weights.shape)
        for at in np.ndindex(weights.shape):
            before = forward(network, users, zero, zero)[0]
            weights[at] += 1e-3
            found[at] = (forward(network, users, zero, zero)[0] - before) / 1e-3
            weights[at] -= 1e-3
        return found

    parts = (users, 1), (items, 1), (layer, 0.4), (outputs, 0.4)
    expected = [weights + 0.1 * share * slopes(weights) for weights, share in parts]
    rating = forward(network, users, zero, zero) + 1
    descend(network, users, (zero.astype("i"), zero.astype("i"), rating), 0.1)
    for (weights, _), after in zip(parts, expected, strict=True):
        np.testing.assert_allclose(weights, after, atol=2e-4)


def test_the_networks_lists_hold_its_predicted_ratings():
    model = reco.fit("neural", low_rank(2).past, iterations=3)
    lists = model.recommend([1, 2], k=5)
    np.testing.assert_allclose(
        lists["score"], model.predict(lists["user"], lists["item"]), atol=1e-4
    )


@pytest.mark.slow
def test_errors_on_films(real_data):
    films = reco.load(real_data / "ml-latest-small/ratings.csv")
    (holdout,) = reco.holdouts(films, "random")
    errors = {
        kind: rmse(kind, holdout) for kind in ("baseline", "item_knn", "user_knn", "svd", "neural")
    }
    assert errors["neural"] <= 0.88
    assert rmse("bayesian_mf", holdout) < 0.99 * min(errors.values())
    assert errors.pop("baseline") > max(errors.values())


def test_bayesian_mf_does_not_depend_on_the_size_of_its_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    events = pd.DataFrame(
        rng.integers(1, [60, 40, 6], (900, 3)), columns=["user", "item", "rating"]
    )

    def predicted():
        model = reco.fit("bayesian_mf", events, iterations=10, draws=4)
        return model.predict(events["user"], events["item"])

    whole = predicted()
    monkeypatch.setattr(
        "reco.models.bayesian_mf.map_blocks", lambda work, rows, _: map_blocks(work, rows, 7)
    )
    np.testing.assert_array_equal(predicted(), whole)
