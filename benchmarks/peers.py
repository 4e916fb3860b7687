"""Fitting, lists and evaluation against implicit, irspack and similaripy, with equal threads.

reco is timed through its public calls, so it also builds its matrices and answers in ids. The
peers are handed a ready matrix and answer in indices.
"""

import argparse
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from io import StringIO
from time import perf_counter

import irspack
import numpy as np
import similaripy
from harness import Row, data_folder, describe, long_tailed_events, print_table, race
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender, NearestNeighboursScorer
from irspack.utils._util_cpp import retrieve_recommend_from_score_f32
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import reco
from reco.arrays import present
from reco.executor import thread_count
from reco.models.als import noise_level
from reco.models.ials import Ials

NEIGHBOURS, FACTORS, ALPHA, THREADS = 100, 64, 5.0, thread_count()
QUIET = {"verbose": False, "format_output": "csr", "num_threads": THREADS}

SHAPES = {
    "tall": lambda: reco.load(long_tailed_events(100_000, 20_000, 4_000_000)),
    "gowalla": lambda: reco.load(data_folder() / "gowalla/train.txt.gz", layout="item_lists"),
    "wide": lambda: reco.load(long_tailed_events(20_000, 60_000, 1_000_000, seed=1)),
    "shop": lambda: reco.load(data_folder() / "online-retail/online-retail.csv.gz"),
    "films": lambda: reco.load(data_folder() / "ml-latest-small/ratings.csv"),
    # Never profile on these two: they show whether the gains carry over to other data.
    "busy": lambda: reco.load(long_tailed_events(10_000, 12_000, 2_000_000, seed=2)),
    "books": lambda: reco.load(
        data_folder() / "book-crossing/BX-Book-Ratings.csv",
        columns={"user": 1, "item": 2},
        encoding="latin-1",
    ),
}


class Task:
    """Distinct pairs, with a random tenth held out."""

    def __init__(self, events: reco.Dataset) -> None:
        pairs = reco.load(events.to_frame()[["user", "item"]].drop_duplicates())
        (self.holdout,) = reco.holdouts(pairs, "random")
        self.data, self.users = self.holdout.past, np.arange(len(pairs.users))
        self.matrix, self.truth = (
            csr_matrix(present(part.strengths), copy=True).sorted_indices()
            for part in (self.data, self.holdout.future)
        )

    def fit(self, kind: str, **settings: object) -> reco.Recommender:
        # A copy has none of the matrices that an earlier round cached.
        return reco.fit(kind, replace(self.data), **settings)

    def knn(self) -> reco.Recommender:
        return self.fit("item_knn", neighbours=NEIGHBOURS, shrinkage=0, min_support=1)

    def recall(self, lists: np.ndarray) -> float:
        """Of the first users, whose lists these are."""
        truth = self.truth[: len(lists)]
        hits = truth[np.arange(len(lists))[:, None], np.maximum(lists, 0)].multiply(lists >= 0)
        relevant = np.diff(truth.indptr)
        return float(np.mean(hits.sum(axis=1).A1[relevant > 0] / relevant[relevant > 0]))

    def compare_recall(self, ours: reco.Recommender, theirs: np.ndarray) -> Row:
        recalls = self.recall(self.lists(ours)), self.recall(theirs)
        return {"Recall: reco; implicit": "{:.4f}; {:.4f}".format(*recalls)}

    def lists(self, model: reco.Recommender, users: int | None = None) -> np.ndarray:
        return model.rank(model.queries(self.users[:users]), 10).items


def knn_fit(task: Task) -> Row:
    """Item kNN fit: cosine, 100 neighbours."""
    by_item = task.matrix.T.tocsr()
    by_similaripy = partial(similaripy.cosine, by_item, k=NEIGHBOURS + 1, **QUIET)
    by_implicit = CosineRecommender(K=NEIGHBOURS + 1, num_threads=THREADS)
    runners = {
        "reco": task.knn,
        "implicit": partial(by_implicit.fit, task.matrix, show_progress=False),
        "similaripy": by_similaripy,
    }
    theirs = by_similaripy()
    share = task.knn().scorer.weights.sum(dtype=float) / (theirs.sum(dtype=float) - theirs.trace())
    return race(runners) | {"Sum of weights, over similaripy's": f"{share:.4f}"}


def factor_lists(task: Task) -> Row:
    """Top 10 for all users, from the same 64 factors."""
    ours = task.fit("ials", factors=FACTORS)
    with threadpool_limits(1, "blas"):
        theirs = AlternatingLeastSquares(FACTORS, num_threads=THREADS)
    theirs.user_factors, theirs.item_factors = ours.scorer.user_vectors, ours.scorer.item_vectors

    def by_implicit(blas_threads: int) -> np.ndarray:
        blocks = np.split(task.users, range(5000, len(task.users), 5000))
        with threadpool_limits(blas_threads, "blas"):
            return np.vstack([theirs.recommend(b, task.matrix[b], N=10)[0] for b in blocks])

    runners = {
        "reco": partial(ours.recommend, task.data.users.ids),
        "implicit, one BLAS thread": partial(by_implicit, 1),
        "implicit, all BLAS threads": partial(by_implicit, THREADS),
    }
    return race(runners, 3) | task.compare_recall(ours, by_implicit(1))


def irspack_knn(task: Task, ours: reco.Recommender) -> irspack.CosineKNNRecommender:
    theirs = irspack.CosineKNNRecommender(task.matrix, n_threads=THREADS)
    theirs._W = csr_matrix(ours.scorer.weights, dtype=float).sorted_indices()
    return theirs


def knn_lists(task: Task) -> Row:
    """Top 10 for all users, from the same item weights."""
    ours = task.knn()
    weights, dense = (
        csr_matrix(ours.scorer.weights, copy=True).sorted_indices(),
        irspack_knn(task, ours),
    )
    sparse = CosineRecommender(num_threads=THREADS)
    sparse.similarity = weights.astype(float)
    sparse.scorer = NearestNeighboursScorer(sparse.similarity)

    def by_irspack() -> None:
        for start in range(0, len(task.users), 256):
            scores = dense.get_score_remove_seen_block(start, min(start + 256, len(task.users)))
            retrieve_recommend_from_score_f32(scores.astype(np.float32), [], 10, THREADS)

    by_implicit = partial(sparse.recommend, task.users, task.matrix.astype(float), N=10)
    runners = {
        "reco": partial(ours.recommend, task.data.users.ids),
        "similaripy": partial(
            similaripy.dot_product, task.matrix, weights, k=10, filter_cols=task.matrix, **QUIET
        ),
        "implicit": by_implicit,
        "irspack": by_irspack,
    }
    return race(runners, 3) | task.compare_recall(ours, by_implicit()[0])


def evaluation(task: Task) -> Row:
    """Scoring and evaluating all users, from the same item weights."""
    ours = task.knn()
    judge = irspack.Evaluator(task.truth, cutoff=10, n_threads=THREADS)
    runners = {
        "reco": partial(reco.evaluate, ours, task.holdout.future),
        "irspack": partial(judge.get_score, irspack_knn(task, ours)),
    }
    ndcg = runners["reco"]()["ndcg"].value, runners["irspack"]()["ndcg"]
    return race(runners, 3) | {"NDCG: reco; irspack": "{:.4f}; {:.4f}".format(*ndcg)}


def ials_fit(task: Task) -> Row:
    """ALS fit, 64 factors, to equal recall.

    Each gets the steps and iterations with which it is the quickest to reach it.
    """
    ridge, users = Ials(alpha=ALPHA).ridge(task.data), min(len(task.users), 10_000)

    def by_reco(iterations: int, steps: int) -> Callable[[], np.ndarray]:
        model = task.fit("ials", factors=FACTORS, alpha=ALPHA, iterations=iterations, steps=steps)
        return partial(task.lists, model, users)

    def by_irspack(iterations: int, steps: int) -> Callable[[], np.ndarray]:
        same_loss = {"alpha0": 1 / ALPHA, "reg": ridge, "loss_type": "ORIGINAL"}
        model = irspack.IALSRecommender(
            task.matrix,
            FACTORS,
            train_epochs=iterations,
            max_cg_steps=steps,
            n_threads=THREADS,
            **same_loss,
        )
        with redirect_stdout(StringIO()):
            model.learn()
        return partial(lists_of, model.get_user_embedding(), model.get_item_embedding())

    def by_implicit(iterations: int, steps: int) -> Callable[[], np.ndarray]:
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                FACTORS,
                plain_ridge,
                1 + ALPHA,
                iterations=iterations,
                num_threads=THREADS,
                random_state=0,
            )
            model.cg_steps = steps
            model.fit(task.matrix, show_progress=False)
        return partial(lists_of, model.user_factors, model.item_factors)

    def lists_of(user_factors: np.ndarray, item_factors: np.ndarray) -> np.ndarray:
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(FACTORS)
            model.user_factors, model.item_factors = map(np.array, (user_factors, item_factors))
            return model.recommend(task.users[:users], task.matrix[:users], N=10)[0]

    plain_ridge = 0.4 * (1 + ALPHA) * noise_level(task.data)
    fits = {"reco": by_reco, "irspack": by_irspack, "implicit": by_implicit}
    settled = {name: task.recall(fit(15, 3)()) for name, fit in fits.items()}
    goal, runners, chosen = 0.98 * min(settled.values()), {}, []
    for name, fit in fits.items():
        reached = []
        for steps in (3, 2, 1):
            for iterations in (1, 2, 3, 4, 5, 6, 8, 10, 12, 15):
                start, lists = perf_counter(), fit(iterations, steps)
                seconds, recall = perf_counter() - start, task.recall(lists())
                if recall >= goal:
                    reached.append((seconds, iterations, steps, recall))
                if recall >= goal or (reached and seconds > min(reached)[0]):
                    break
        _, iterations, steps, recall = min(reached)
        runners[name] = partial(fit, iterations, steps)
        chosen.append(f"{recall:.4f} ({iterations} x {steps})")
    return race(runners) | {
        "Recall (iterations x steps)": "; ".join(chosen),
        "Recall after 15 x 3": "; ".join(f"{recall:.4f}" for recall in settled.values()),
    }


def sizes(task: Task) -> Row:
    counts = (*task.matrix.shape, task.matrix.nnz)
    return dict(zip(("Users", "Items", "Events"), (f"{n:,}" for n in counts), strict=True))


RACES = {one.__name__: one for one in (knn_fit, factor_lists, knn_lists, evaluation, ials_fit)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--races", nargs="+", choices=RACES, default=list(RACES))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    describe("Fitting, lists and evaluation", "numba", "implicit", "irspack", "similaripy")
    tasks = {shape: Task(SHAPES[shape]()) for shape in options.shapes}
    print_table("The data", ({"Data": shape} | sizes(task) for shape, task in tasks.items()))
    for measure in map(RACES.get, options.races):
        rows = ({"Data": shape} | measure(task) for shape, task in tasks.items())
        print_table(measure.__doc__.partition(".")[0], rows)
