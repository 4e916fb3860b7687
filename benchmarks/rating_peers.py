"""Fitting and predicting ratings against Surprise, from tables of ids. It has only one thread."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np
import pandas as pd
import surprise
from harness import Row, data_folder, describe, long_tailed_events, print_table, race

import reco


def made_up() -> pd.DataFrame:
    """Stars from five hidden factors and noise."""
    rng, log = np.random.default_rng(0), long_tailed_events(6000, 3000, 300_000)
    users, items = rng.normal(0, 0.6, (6000, 5)), rng.normal(0, 0.6, (3000, 5))
    liking = (users[log["user"]] * items[log["item"]]).sum(axis=1) + rng.normal(3.4, 0.6, len(log))
    return log.assign(rating=liking.round().clip(1, 5))


def compare(ratings: pd.DataFrame) -> Iterator[Row]:
    held = np.random.default_rng(0).random(len(ratings)) < 0.2
    past, future = ratings[~held], ratings[held]
    reader = surprise.Reader(rating_scale=(past["rating"].min(), past["rating"].max()))

    def ours(kind: str, **settings: object) -> float:
        return error(reco.fit(kind, past, **settings).predict(future["user"], future["item"]))

    def theirs(kind: type, **settings: object) -> float:
        training = surprise.Dataset.load_from_df(past, reader).build_full_trainset()
        model = kind(**settings, verbose=False).fit(training)
        pairs = zip(future["user"], future["item"], strict=True)
        return error([model.predict(*pair).est for pair in pairs])

    def error(predicted: object) -> float:
        return float(np.sqrt(np.mean((predicted - future["rating"]) ** 2)))

    def row(kind: str, *runners: partial) -> Row:
        errors = "; ".join(f"{runner():.4f}" for runner in runners)
        costs = race(dict(zip(("reco", "Surprise"), runners, strict=True)), 3)
        return {"Model": kind, **costs, "RMSE: reco; Surprise": errors}

    for kind in ("item_knn", "user_knn"):
        similarity = {"name": "pearson_baseline", "user_based": kind == "user_knn"}
        peer = partial(theirs, surprise.KNNBaseline, sim_options=similarity)
        yield row(kind, partial(ours, kind), peer)

    # Each gets the quickest of its settings that comes near the best that Surprise can do.
    grid = list(product((10, 50), (5, 10, 20, 40)))
    rival = partial(theirs, surprise.SVD, lr_all=0.02, reg_all=0.08, random_state=0)
    tried = (
        [timed(partial(ours, "svd", factors=f, iterations=n)) for f, n in grid],
        [timed(partial(rival, n_factors=f, n_epochs=n)) for f, n in grid],
    )
    goal = 1.005 * min(rmse for _, rmse, _ in tried[1])
    # Whoever misses it gets their best.
    quickest = (min(found, key=lambda one: (max(one[1], goal), one[0]))[2] for found in tried)
    yield row("svd", *quickest)


def timed(runner: partial) -> tuple[float, float, partial]:
    start, rmse = perf_counter(), runner()
    return perf_counter() - start, rmse, runner


if __name__ == "__main__":
    films = pd.read_csv(data_folder() / "ml-latest-small/ratings.csv", usecols=[0, 1, 2])
    describe("Fitting and predicting ratings", "numba", "scikit-surprise")
    for shape, table in {"ml-latest-small": films, "Made up": made_up()}.items():
        ratings = table.set_axis(["user", "item", "rating"], axis=1)
        print_table(f"{shape}: {len(table):,} ratings", compare(ratings))
