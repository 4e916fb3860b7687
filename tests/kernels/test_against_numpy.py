"""Each kernel against a few lines of dense NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from reco.arrays import parts_of, sparse
from reco.kernels.blend import add_dense, add_sparse
from reco.kernels.factors import fold_in
from reco.kernels.select import top_k_dense, top_k_sparse
from reco.kernels.similarity import RATIO, Measure, nearest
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


@given(seeds, st.sampled_from([1, 5, 32]), densities)
def test_fold_in(seed, factors, density):
    rng = np.random.default_rng(seed)
    vectors, strengths = (
        rng.normal(0, 0.1, (80, factors)).astype("f"),
        random_matrix(rng, 4, 80, density),
    )
    weights = as_sparse(5 * strengths)
    found = fold_in(parts_of(weights), 1 + weights.data, np.full(4, 2, "f"), vectors)
    for row, extra in zip(found, 5.0 * strengths, strict=True):
        system = 2 * np.eye(factors) + vectors.T @ (extra[:, None] * vectors)
        exact = np.linalg.solve(system, vectors.T @ ((extra > 0) + extra))
        np.testing.assert_allclose(row, exact, atol=2e-3)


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
