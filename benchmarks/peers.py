"""Item kNN fitting and top-10 lists against implicit and similaripy, with equal threads.

reco is timed through its public calls, so it also builds its matrices and answers in ids. The
peers are handed a ready matrix and answer in indices.
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np
import similaripy
from harness import describe, long_tailed_events, race
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import reco
from reco.executor import thread_count

NEIGHBOURS = 100
FACTORS = 64


def knn(data: reco.Dataset, matrix: csr_matrix) -> None:
    threads, by_item = thread_count(), matrix.T.tocsr()

    def ours() -> reco.Recommender:
        # A copy has none of the matrices that an earlier round cached.
        return reco.fit(
            "item_knn", replace(data), neighbours=NEIGHBOURS, shrinkage=0, min_support=1
        )

    def by_implicit() -> None:
        CosineRecommender(K=NEIGHBOURS + 1, num_threads=threads).fit(matrix, show_progress=False)

    def by_similaripy() -> csr_matrix:
        options = {"verbose": False, "format_output": "csr", "num_threads": threads}
        return similaripy.cosine(by_item, k=NEIGHBOURS + 1, **options)

    race(
        f"Item kNN fit, cosine, {NEIGHBOURS} neighbours",
        {"reco": ours, "implicit": by_implicit, "similaripy": by_similaripy},
    )
    theirs = by_similaripy()
    share = ours().scorer.weights.sum(dtype=float) / (theirs.sum(dtype=float) - theirs.trace())
    print(f"  Sum of the similarities, reco over similaripy: {share:.5f}")


def top_ten(data: reco.Dataset, matrix: csr_matrix) -> None:
    ours = reco.fit("als", data, factors=FACTORS, iterations=5)
    with threadpool_limits(1, "blas"):
        theirs = AlternatingLeastSquares(FACTORS, num_threads=thread_count())
    theirs.user_factors, theirs.item_factors = ours.scorer.user_vectors, ours.scorer.item_vectors
    users = np.arange(len(data.users))

    def by_implicit(blas_threads: int) -> np.ndarray:
        with threadpool_limits(blas_threads, "blas"):
            return theirs.recommend(users, matrix, N=10)[0]

    race(
        f"Top 10 for all users, from the same {FACTORS} factors",
        {
            "reco": lambda: ours.recommend(data.users.ids),
            "implicit, one BLAS thread": lambda: by_implicit(1),
            "implicit, all BLAS threads": lambda: by_implicit(thread_count()),
        },
    )
    listed = data.items.find(ours.recommend(data.users.ids)["item"])
    print(f"  Slots with the same item: {(listed == by_implicit(1).ravel()).mean():.3%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--events", type=int, default=4_000_000)
    size = parser.parse_args()
    warnings.simplefilter("ignore")
    describe("numba", "implicit", "similaripy")
    dataset = reco.load(long_tailed_events(size.users, size.items, size.events))
    print(f"{dataset}, {thread_count()} threads")
    ready = csr_matrix(dataset.strengths, copy=True).sorted_indices()
    knn(dataset, ready)
    top_ten(dataset, ready)
