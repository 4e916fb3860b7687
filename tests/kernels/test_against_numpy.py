"""Each kernel against a few lines of dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from reco.arrays import padded, parts_of, sparse
from reco.core.ranking import top_k
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.kernels.blend import add_dense, add_sparse
from reco.kernels.factors import Ridges, solve_rows
from reco.kernels.select import top_k_dense, top_k_sparse
from reco.kernels.similarity import RATIO, Measure, nearest
from reco.scorers.factors import Factors
from reco.scorers.item_item import ItemItem
from reco.scorers.popularity import Popularity
from reco.scorers.products import multiply

seeds = st.integers(0, 2**32 - 1)
widths = st.sampled_from([1, 2, 7, 64, 271, 272, 273, 1000, 3000])
densities = st.sampled_from([0.0, 0.002, 0.05, 0.5, 1.0])


def random_matrix(rng, rows, columns, density):
    """Small whole numbers, so that sums are exact and ties are common."""
    return (rng.integers(1, 4, (rows, columns)) * (rng.random((rows, columns)) < density)).astype(
        "f"
    )


def as_sparse(dense):
    matrix = csr_array(dense)
    return sparse(matrix.indptr, matrix.indices, matrix.data, dense.shape[1])


def best(scores, k):
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return np.where(np.take_along_axis(scores, order, axis=1) > -np.inf, order, -1)


@given(seeds, widths, densities, densities, st.integers(1, 400), st.booleans())
def test_top_k(seed, width, filled, share_allowed, k, ties):
    rng, k = np.random.default_rng(seed), min(k, width)
    scores = random_matrix(rng, 5, width, filled)
    scores *= rng.choice([-1, 1], scores.shape) if ties else rng.standard_cauchy(scores.shape)
    seen, allowed = as_sparse(random_matrix(rng, 5, width, 0.1)), rng.random(width) < share_allowed
    history = seen.indptr.astype(np.int64), seen.indices
    opinions = np.where(scores == 0, -np.inf, scores).astype("f")
    expected = best(np.where(allowed & (seen.toarray() == 0), opinions, -np.inf), k)

    np.testing.assert_array_equal(top_k_dense(opinions, history, allowed, k)[0], expected)
    found = top_k_sparse(parts_of(as_sparse(scores)), history, allowed, k)[0]
    np.testing.assert_array_equal(found, expected)


def test_top_k_passes_over_nan_and_takes_infinity():
    scores = np.array([[np.nan, 1, np.inf, np.nan, 2] * 200], "f")
    nothing = np.zeros(2, np.int64), np.zeros(0, np.int32)
    assert top_k_dense(scores, nothing, np.ones(1000, bool), 3)[0].tolist() == [[2, 7, 12]]


@given(seeds, widths, densities, densities)
def test_product(seed, width, left_density, right_density):
    rng = np.random.default_rng(seed)
    left = random_matrix(rng, 6, 30, left_density) * rng.choice([-1, 1], (6, 30)).astype("f")
    right = random_matrix(rng, 30, width, right_density)
    np.testing.assert_array_equal(
        multiply(as_sparse(left), as_sparse(right)).toarray(), left @ right
    )


@given(
    seeds,
    st.sampled_from([2, 40, 600]),
    densities,
    st.integers(1, 50),
    st.sampled_from([0.0, 9.0]),
    st.integers(1, 3),
)
def test_nearest(seed, items, density, k, shrinkage, support):
    matrix, k = random_matrix(np.random.default_rng(seed), 50, items, density), min(k, items)
    norms, present = np.linalg.norm(matrix, axis=0), (matrix != 0) * 1.0
    cosines = matrix.T @ matrix / (np.outer(norms, norms) + shrinkage + 1e-12)
    cosines *= present.T @ present >= support
    np.fill_diagonal(cosines, 0)

    sides = parts_of(as_sparse(matrix.T)), parts_of(as_sparse(matrix))
    measure = Measure(RATIO, norms, norms, shrinkage, np.full(items, support, "f"), True)
    found, scores = nearest(*sides, measure, np.arange(items, dtype="i"), k)
    np.testing.assert_allclose(scores, -np.sort(-cosines)[:, :k], atol=1e-5)
    named = np.where(found >= 0, np.take_along_axis(cosines, found, axis=1), 0)
    np.testing.assert_allclose(named, scores, atol=1e-5)


@given(seeds, st.sampled_from([1, 5, 32, 50]), densities)
def test_solving_rows(seed, factors, density):
    rng = np.random.default_rng(seed)
    others = padded(rng.normal(0, 0.1, (80, factors)))
    strengths, size = random_matrix(rng, 4, 80, density), others.shape[1]
    weights, found = as_sparse(5 * strengths), rng.normal(0, 1, (4, size)).astype("f")
    ridges = Ridges(*(rng.uniform(1, 2, count).astype("f") for count in (size, size, 4)))
    solve_rows(parts_of(weights), 1 + weights.data, ridges, others, found, 2 * size)
    for row, extra, scale in zip(found, 5.0 * strengths, ridges.scales, strict=True):
        system = np.diag(ridges.base + scale * ridges.slope) + others.T @ (extra[:, None] * others)
        exact = np.linalg.solve(system, others.T @ ((extra > 0) + extra))
        np.testing.assert_allclose(row, exact, atol=2e-3)


@given(seeds, st.sampled_from([1, 17, 256, 1000]), st.sampled_from([1, 10, 300]), densities)
def test_a_shortlist_gives_the_list_that_all_scores_give(seed, width, k, density):
    """Whole numbers make every sum exact, and ties common."""
    rng = np.random.default_rng(seed)
    likes = as_sparse((rng.random((9, width)) < density).astype("f"))
    allowed = rng.random(width) < rng.choice([0.1, 1])
    histories = Histories.of_items(likes.indptr, likes.indices, width)
    queries = Queries(
        histories, rng.random() < 0.3, allowed, np.arange(9), "same", length=min(k, width)
    )
    lengths = rng.zipf(2, (width, 1)).clip(max=50)
    vectors = [
        (rng.integers(-2, 3, (n, 3)) * size).astype("f") for n, size in ((width, lengths), (9, 1))
    ]
    weights = rng.integers(-2, 3, (width, width)) * (
        rng.random((width, width)) < rng.choice([0.002, 0.3])
    )
    for scorer in (
        Factors(*vectors, "same", 1.0),
        ItemItem(as_sparse(weights)),
        Popularity(rng.integers(5, size=width).astype("f")),
    ):
        short, whole = (
            top_k(how(queries), queries, queries.length) for how in (scorer.shortlist, scorer.score)
        )
        np.testing.assert_array_equal(short.items, whole.items)
        np.testing.assert_array_equal(short.scores, whole.scores)


def test_blending_standardises_each_part_and_keeps_no_opinion():
    dense = np.array([[1, 2, 6, -np.inf, -np.inf], [3, 3, 3, 3, 3]], "f")
    thin = np.array([[0, 4, 0, 2, 0], [0, 0, 0, 0, 0]], "f")
    total = np.full((2, 5), -np.inf, "f")
    add_dense(total, dense, 0.5)
    add_sparse(total, parts_of(as_sparse(thin)), 2.0)
    known = dense[0, :3]
    expected = np.append(0.5 * (known - known.mean()) / known.std(), [0, -np.inf])
    assert total[0] == pytest.approx(expected + 2 * thin[0] / thin[0].std(), abs=1e-5)
    assert total[1].tolist() == [0] * 5
