"""Each side-data model against the plain alternative, for the users or items it is meant for.

Intervals are 95%, of the difference from the first row, paired by user.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data_folder

import reco
from reco.data.splits import Holdout
from reco.evaluation.estimates import linearised, mean, paired_difference


def compare(title: str, holdout: Holdout, models: dict[str, dict], **filters: object) -> None:
    users, first = holdout.future.users.ids[holdout.future.events.lengths > 0], None
    print(f"\n{title}: NDCG@10")
    for name, settings in models.items():
        lists = reco.fit(settings["kind"], holdout.past, **settings).recommend(users, **filters)
        ndcg = reco.evaluate(lists, holdout.future, train=holdout.past).per_user["ndcg"].to_numpy()
        first = ndcg if first is None else first
        gain = paired_difference(ndcg, first) if ndcg is not first else f"{len(ndcg):,} users"
        print(f"  {name:<28} {ndcg.mean():.4f}  {gain}", flush=True)


def compare_errors(title: str, errors: dict[str, np.ndarray], users: pd.Series) -> None:
    rows, first = pd.factorize(users)[0], next(iter(errors.values()))
    print(f"\n{title}: RMSE, and the difference in squared error")
    for name, error in errors.items():
        change = linearised(np.bincount(rows, error**2 - first**2), np.bincount(rows))
        gain = mean(change, -np.inf, np.inf) if error is not first else f"{len(error):,} ratings"
        print(f"  {name:<28} {np.sqrt(np.mean(error**2)):.4f}  {gain}", flush=True)


def without(data: reco.Dataset, held: np.ndarray) -> Holdout:
    return Holdout(data.where(~held), data.where(held), "hashed")


def kinds(*names: str) -> dict[str, dict]:
    return {name: {"kind": name} for name in names}


def films(folder: Path) -> None:
    ml = folder / "ml-latest-small"
    linked = [{"source": path, "via": ml / "links.csv"} for path in sorted(folder.glob("tmdb/*"))]
    data = reco.load(ml / "ratings.csv", [ml / "movies.csv", *linked])
    cold = (data.items.hashes % 10 == 0) & data.item_attributes["overview"].notna().to_numpy()
    models = {
        "no knowledge of the items": {"kind": "popular"},
        "tfidf, genres alone": {"kind": "tfidf", "fields": ["genres"]},
        **kinds("tfidf", "embedding", "knowledge"),
    }
    title = f"Films: {cold.sum()} with all their ratings held out, ranked among themselves"
    compare(title, without(data, cold[data.events.items]), models, allow=data.items.ids[cold])


def friends(folder: Path) -> None:
    data = reco.load(folder / "lastfm/user_artists.dat", friends=folder / "lastfm/user_friends.dat")
    new = (data.users.hashes % 5 == 0)[data.events.rows]
    later = np.arange(len(data)) >= data.events.starts[data.events.rows] + 2
    models = kinds("als", "social")
    compare("Last.fm: new users", without(data, new), models)
    compare("Last.fm: users with two artists", without(data, new & later), models)
    compare("Last.fm: all users", reco.split(data).test, models)


def readers(folder: Path) -> None:
    data = reco.load(
        folder / "book-crossing/BX-Book-Ratings.csv",
        users=folder / "book-crossing/BX-Users.csv.gz",
        columns={"user": 1, "item": 2, "rating": 3},
        missing=0,
        encoding="latin-1",
    )
    new = (data.users.hashes % 3 == 0)[data.events.rows]
    compare("Book-Crossing: new users", without(data, new), kinds("popular", "demographic"))


def occasions(folder: Path) -> None:
    folds = reco.holdouts(reco.load(folder / "depaulmovie/ratings.txt"), "k_fold")
    errors: dict[str, list] = {"context, not told the occasion": [], "item_knn": [], "context": []}
    tests = [fold.future.to_frame() for fold in folds]
    for fold, test in zip(folds, tests, strict=True):
        for name, found in errors.items():
            context = test[["time", "location", "companion"]] if name == "context" else None
            model = reco.fit(name.partition(",")[0], fold.past)
            found.append(model.predict(test["user"], test["item"], context) - test["rating"])
    joined = {name: np.concatenate(found) for name, found in errors.items()}
    compare_errors("DePaulMovie, five folds", joined, pd.concat(tests)["user"])


def jokes(folder: Path) -> None:
    data = reco.load(
        folder / "jester/jester-2000.csv", layout="users_as_rows", ignore=[1], missing=99
    )
    (fold,) = reco.holdouts(data, "random", share=0.2)
    test = fold.future.to_frame()
    errors = {
        kind: reco.fit(kind, fold.past).predict(test["user"], test["item"])
        - test["rating"].to_numpy()
        for kind in ("baseline", "item_knn", "user_knn", "svd", "neural")
    }
    compare_errors("Jester, a random fifth", errors, test["user"])


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (films, friends, readers, occasions, jokes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(tasks))
    for name in parser.parse_args().tasks:
        tasks[name](data_folder())
