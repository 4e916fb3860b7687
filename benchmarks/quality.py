"""`auto`, with nothing set but its budget, against peers that are tuned in the same run.

All lists are scored by the same code, over the whole catalogue, with 95% intervals.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import ratings
import tuned_peers
from harness import data_folder

import reco

Task = tuple[reco.Dataset, reco.Dataset, str, int]


def films(folder: Path) -> Task:
    """Each user's last five events, with ratings ignored."""
    data = reco.load(folder / "ml-latest-small/ratings.csv", columns={"rating": ""})
    (last,) = reco.holdouts(data, "leave_last_out", 5)
    return reco.load(last.past.to_frame()), last.future, "ndcg", 10


def shop(folder: Path) -> Task:
    """Known customers' first purchases of an item in the last 14 days."""
    lines = pd.read_csv(folder / "online-retail/online-retail.csv.gz", parse_dates=["InvoiceDate"])
    bought = lines[(lines["Quantity"] > 0) & lines["CustomerID"].notna()]
    bought = bought[["CustomerID", "StockCode", "InvoiceDate"]]
    late = bought["InvoiceDate"] > bought["InvoiceDate"].max() - pd.Timedelta(days=14)
    known = bought["CustomerID"].isin(bought["CustomerID"][~late])
    return reco.load(bought[~late]), reco.load(bought[late & known]), "ndcg", 10


def gowalla(folder: Path) -> Task:
    """The published split."""
    train, test = (
        reco.load(folder / f"gowalla/{part}.txt.gz", layout="item_lists")
        for part in ("train", "test")
    )
    return train, test, "recall", 20


def by_our_split(path: str, folder: Path) -> Task:
    holdout = reco.split(reco.load(folder / path)).test
    return holdout.past, holdout.future, "ndcg", 10


TASKS = {
    "films": films,
    "shop": shop,
    "gowalla": gowalla,
    "deskdrop": partial(by_our_split, "deskdrop/users_interactions.csv.gz"),
    "lastfm": partial(by_our_split, "lastfm/user_artists.dat"),
}


def compare_lists(task: Task, budget: float, peers: bool) -> None:
    train, test, metric, k = task

    def report(name: str, make: Callable[[], reco.Recommender | pd.DataFrame]) -> object:
        start, made = perf_counter(), make()
        seconds, users = perf_counter() - start, test.users.ids[test.events.lengths > 0]
        lists = made if isinstance(made, pd.DataFrame) else made.recommend(users, k)
        result = reco.evaluate(lists, test, k, train)[metric]
        print(f"  {name:<28} {metric}@{k} {result} {seconds:5.0f} s", flush=True)
        return made

    chosen = report("auto", lambda: reco.fit("auto", train, budget=budget)).model
    print(f"    It chose {chosen.kind}")
    for part in chosen.nested:
        report(f"its part {part.kind}", partial(reco.fit, part, train))
    if not peers:
        return
    if train.timed:
        timeless = reco.load(train.to_frame().drop(columns="timestamp"))
        report("auto, without timestamps", lambda: reco.fit("auto", timeless, budget=budget))
        report("RecTools SASRec", lambda: tuned_peers.sasrec_lists(train, k, budget))
    for name in tuned_peers.IRSPACK:
        if name != "DenseSLIM" or len(train.items) < 20_000:
            report(f"irspack {name}", partial(tuned_peers.irspack_lists, name, train, k, budget))


def compare_ratings(folder: Path, budget: float, folds: int) -> None:
    data = reco.load(folder / "ml-latest-small/ratings.csv")
    for fold in reco.holdouts(data, "k_fold")[:folds]:
        test, auto = fold.future.to_frame(), {"budget": budget, "objective": "rmse"}
        runners = {
            "auto": partial(ratings.ours, "auto", auto, fold.past, test),
            "bayesian_mf": partial(ratings.ours, "bayesian_mf", {}, fold.past, test),
            "myFM": partial(tuned_peers.myfm_ratings, fold.past, fold.future),
            "Surprise KNNBaseline": partial(ratings.theirs, *ratings.PAIRS[2][2:], fold.past, test),
        }
        for name, predict in runners.items():
            start, errors = perf_counter(), predict() - test["rating"]
            rmse, seconds = np.sqrt(np.mean(errors**2)), perf_counter() - start
            print(f"  {name:<28} rmse {rmse:.4f} {seconds:5.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*TASKS, "ratings"])
    parser.add_argument("--budget", type=float, default=300)
    parser.add_argument("--folds", type=int, default=5, help="of the ratings' five")
    parser.add_argument("--alone", action="store_true", help="without the peers of lists")
    options = parser.parse_args()
    for task in options.tasks:
        print(task)
        if task == "ratings":
            compare_ratings(data_folder(), options.budget, options.folds)
        else:
            compare_lists(TASKS[task](data_folder()), options.budget, not options.alone)
