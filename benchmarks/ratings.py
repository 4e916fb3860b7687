"""Rating errors against Surprise's on the same five folds, both with their default settings."""

from time import perf_counter

import numpy as np
import pandas as pd
import surprise
from harness import data_folder, describe

import reco

ITEMS = {"user_based": False}
PEARSON = {"name": "pearson_baseline"}
PLAIN = {
    "similarity": "msd",
    "prediction": "plain",
    "neighbours": 40,
    "shrinkage": 0,
    "min_support": 1,
}
CENTRED = PLAIN | {"prediction": "mean_centred"}
PAIRS = [
    ("baseline", {}, "BaselineOnly", {}),
    ("svd", {}, "SVD", {"random_state": 0}),
    ("item_knn", {}, "KNNBaseline", {"sim_options": ITEMS | PEARSON}),
    ("user_knn", {}, "KNNBaseline", {"sim_options": PEARSON}),
    ("item_knn", CENTRED, "KNNWithMeans", {"sim_options": ITEMS}),
    ("user_knn", CENTRED, "KNNWithMeans", {}),
    ("item_knn", PLAIN, "KNNBasic", {"sim_options": ITEMS}),
    ("user_knn", PLAIN, "KNNBasic", {}),
]


def ours(kind: str, settings: dict, past: reco.Dataset, future: pd.DataFrame) -> np.ndarray:
    return reco.fit(kind, past, **settings).predict(future["user"], future["item"])


def theirs(name: str, settings: dict, past: reco.Dataset, future: pd.DataFrame) -> np.ndarray:
    reader = surprise.Reader(rating_scale=(past.scale.low, past.scale.high))
    ratings = surprise.Dataset.load_from_df(past.to_frame()[["user", "item", "rating"]], reader)
    model = getattr(surprise, name)(**settings, verbose=False).fit(ratings.build_full_trainset())
    return np.array(
        [model.predict(*pair).est for pair in zip(future["user"], future["item"], strict=True)]
    )


def measured(predict, name: str, settings: dict, folds: list) -> str:
    errors, seconds = [], []
    for fold in folds:
        future, start = fold.future.to_frame(), perf_counter()
        predicted = predict(name, settings, fold.past, future)
        seconds.append(perf_counter() - start)
        errors.append(np.sqrt(np.mean((predicted - future["rating"]) ** 2)))
    return f"{np.mean(errors):.4f} {np.median(seconds):6.2f} s"


if __name__ == "__main__":
    films = reco.load(data_folder() / "ml-latest-small/ratings.csv")
    describe("Predicted ratings", "scikit-surprise")
    folds = reco.holdouts(films, "k_fold")
    print("RMSE, and the time to fit and predict one fold")
    for kind, settings, name, options in PAIRS:
        label = f"{kind} {settings.get('prediction', '')}"
        reco_s, peer_s = (
            measured(ours, kind, settings, folds),
            measured(theirs, name, options, folds),
        )
        print(f"  {label:<22} {reco_s}   {name:<13} {peer_s}", flush=True)
    print(
        "  neural, on three random tenths",
        measured(ours, "neural", {}, reco.holdouts(films, "random", 3)),
    )
