"""How near each kernel comes to what one core of this machine can do."""

import os
from collections.abc import Callable, Iterator
from timeit import repeat

import numba
import numpy as np
from harness import Row, describe, long_tailed_events, print_table
from threadpoolctl import threadpool_limits

import reco
from reco.arrays import padded, parts_of
from reco.core.fitter import Fitter
from reco.kernels.factors import Ridges, solve_rows
from reco.kernels.select import top_k_dense
from reco.kernels.shortlists import best_of_dots, best_of_product
from reco.scorers.similarity import all_nearest


def rate(amount: float, work: Callable[[], object]) -> float:
    """In billions a second."""
    return amount / min(repeat(work, number=1, repeat=4)) / 1e9


@numba.njit
def scatter(sums: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    for _ in range(1000):
        for cell in range(len(columns)):
            sums[columns[cell]] += values[cell]


def row(kernel: str, ours: float, limit: float, unit: str) -> Row:
    rates = {"reco": f"{ours:.2f}", "The core's limit": f"{limit:.2f}"}
    return {"Kernel": kernel, "Counting": unit, **rates, "Share": f"{ours / limit:.0%}"}


def rows() -> Iterator[Row]:
    rng, data = np.random.default_rng(0), reco.load(long_tailed_events(100_000, 20_000, 4_000_000))
    likes, by_item, width = data.strengths, data.strengths_by_item, len(data.items)
    knn, als = reco.fit("item_knn", data, min_support=1), reco.fit("ials", data)
    queries = knn.queries(np.arange(512))
    threadpool_limits(1)  # Only now is SciPy's BLAS loaded too, which the kernels call.

    cells = (
        np.zeros(width, "f"),
        rng.integers(width, size=4000, dtype=np.uint32),
        np.ones(4000, "f"),
    )
    adds = rate(4e6, lambda: scatter(*cells))
    measure = (
        reco.models.ItemKnn(min_support=1).measures(data, Fitter(), True, 20)[0].measure(by_item)
    )
    work = (np.diff(likes.indptr).astype(float) ** 2).sum()
    yield row(
        "kNN fit",
        rate(work, lambda: all_nearest(by_item, likes, measure, 100)),
        adds,
        "scattered additions",
    )
    left, right = queries.histories.strengths, knn.scorer.weights
    work = np.diff(right.indptr)[left.indices].sum()
    ours = rate(work, lambda: best_of_product(parts_of(left), parts_of(right), *queries.limits, 10))
    yield row("kNN lists", ours, adds, "scattered additions")

    square, askers = (
        rng.random((2048, 2048), np.float32),
        als.scorer.profiles(als.queries(np.arange(512))),
    )
    flops, (*tiles, reaches) = rate(2 * 2048**3, lambda: square @ square), als.scorer._tiles
    for name, bounds in (("Factor lists, unpruned", reaches + 1e9), ("Factor lists", reaches)):
        ours = rate(
            2 * askers.size * width,
            lambda b=bounds: best_of_dots(askers, *tiles, b, *queries.limits, 10),
        )
        yield row(name, ours, flops, "operations")

    users, ones = padded(als.scorer.user_vectors), np.ones(64, np.float32)
    system = parts_of(by_item), by_item.data, Ridges(ones, ones, np.ones(width, "f")), users
    ours = rate(3 * 4 * 64 * likes.nnz, lambda: solve_rows(*system, np.zeros((width, 64), "f"), 2))
    yield row("ials, the items' step", ours, flops, "operations")

    block, (seen, allowed) = askers @ als.scorer.item_vectors.T, queries.limits
    ours = rate(block.nbytes, lambda: top_k_dense(block, seen, allowed, 10))
    yield row("Top 10 of dense scores", ours, rate(block.nbytes, block.max), "bytes")


if __name__ == "__main__":
    os.environ["RECO_THREADS"] = "1"
    describe("Kernels against the machine", "numba")
    print_table("Billions a second on one core, the best of four", rows())
