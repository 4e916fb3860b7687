"""The conditional draws of a Gibbs sampler for matrix factorisation.

A row holds a user's or an item's factors, and then its bias.
"""

import numpy as np

from reco.arrays import Floats, SparseParts
from reco.kernels.compile import inner, kernel


@kernel
def draw_rows(
    ratings: SparseParts,
    others: Floats,
    means: Floats,
    precisions: Floats,
    noise: float,
    normals: Floats,
) -> Floats:
    """Each row from its Gaussian posterior, given the other side's rows. Zero normals: its mean.

    A rating is the two biases plus the factors' dot product, with a precision of `noise`. The
    prior of row r is `means[r]`, with one precision per column.
    """
    starts, columns, values = ratings
    size = means.shape[1]
    rows, other = np.empty_like(means), np.ones(size, np.float32)
    gram, target = np.empty((size, size), np.float32), np.empty(size, np.float32)
    for row in range(len(rows)):
        gram[:], target[:] = 0, 0
        for cell in range(starts[row], starts[row + 1]):
            _add_rating(gram, target, other, others[columns[cell]], values[cell])
        for a in range(size):
            for b in range(size):
                gram[a, b] *= noise
            gram[a, a] += precisions[a]
            target[a] = noise * target[a] + precisions[a] * means[row, a]
        _solve(gram, target, normals[row], rows[row])
    return rows


@kernel
def draw_effects(
    features: SparseParts,
    left: Floats,
    effects: Floats,
    precisions: Floats,
    ridges: Floats,
    normals: Floats,
) -> None:
    """One sweep over the features' effects on the rows that have them.

    `left` is what the effects leave unexplained of each row. Both are changed in place.
    """
    starts, rows, values = features
    size = effects.shape[1]
    sums = np.empty(size, np.float32)
    for feature in range(len(effects)):
        cells, squares = range(starts[feature], starts[feature + 1]), np.float32(0)
        sums[:] = 0
        for cell in cells:
            squares += values[cell] * values[cell]
            for n in range(size):
                sums[n] += values[cell] * left[rows[cell], n]
        for n in range(size):
            precision = precisions[n] * squares + ridges[n]
            mean = precisions[n] * (sums[n] + squares * effects[feature, n]) / precision
            drawn = mean + normals[feature, n] / np.sqrt(precision)
            sums[n], effects[feature, n] = drawn - effects[feature, n], drawn
        for cell in cells:
            for n in range(size):
                left[rows[cell], n] -= values[cell] * sums[n]


@kernel
def squared_error(ratings: SparseParts, rows: Floats, others: Floats) -> float:
    starts, columns, values = ratings
    total = 0.0
    for row in range(len(rows)):
        for cell in range(starts[row], starts[row + 1]):
            error = values[cell] - rows[row, -1] - others[columns[cell], -1]
            for n in range(rows.shape[1] - 1):
                error -= rows[row, n] * others[columns[cell], n]
            total += error * error
    return total


@inner
def _add_rating(gram: Floats, target: Floats, other: Floats, stored: Floats, rating: float) -> None:
    size = len(other)
    for a in range(size - 1):
        other[a] = stored[a]
    for a in range(size):
        target[a] += (rating - stored[size - 1]) * other[a]
        for b in range(size):
            gram[a, b] += other[a] * other[b]


@inner
def _solve(gram: Floats, target: Floats, normals: Floats, out: Floats) -> None:
    """With gram = L L' (Cholesky, in place), out = L'^-1 (L^-1 target + normals)."""
    size = len(target)
    for a in range(size):
        for b in range(a + 1):
            rest = gram[a, b]
            for c in range(b):
                rest -= gram[a, c] * gram[b, c]
            gram[a, b] = np.sqrt(max(rest, np.float32(1e-6))) if a == b else rest / gram[b, b]
        rest = target[a]
        for c in range(a):
            rest -= gram[a, c] * target[c]
        target[a] = rest / gram[a, a]
    for a in range(size - 1, -1, -1):
        rest = target[a] + normals[a]
        for c in range(a + 1, size):
            rest -= gram[c, a] * out[c]
        out[a] = rest / gram[a, a]
