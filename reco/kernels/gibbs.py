"""The conditional draws of a Gibbs sampler for matrix factorisation.

A row holds a user's or an item's factors, and then its bias.
"""

from typing import TypeAlias

import numpy as np

from reco.arrays import Floats, SparseParts
from reco.kernels.compile import inner, kernel

Evidence: TypeAlias = tuple[Floats, Floats]
"""Per row x, G and t of its ratings' log-likelihood, x . t - x'Gx / 2."""


@kernel
def gather_evidence(
    ratings: SparseParts, noises: Floats, others: Floats, grams: Floats, targets: Floats
) -> None:
    """A rating is the two biases plus the factors' dot product, with its noise's precision."""
    starts, columns, values = ratings
    other = np.ones(others.shape[1], np.float32)
    for row in range(len(grams)):
        gram, target = grams[row], targets[row]
        gram[:], target[:] = 0, 0
        for cell in range(starts[row], starts[row + 1]):
            _add_rating(gram, target, other, others[columns[cell]], values[cell], noises[cell])


@kernel
def draw_rows(evidence: Evidence, means: Floats, precisions: Floats, normals: Floats) -> Floats:
    """Each row from its Gaussian posterior, or with normals of zero, its mean.

    The prior of row r is `means[r]`, with one precision per column.
    """
    (grams, targets), size = evidence, means.shape[1]
    rows = np.empty_like(means)
    gram, target = np.empty((size, size), np.float32), np.empty(size, np.float32)
    for row in range(len(rows)):
        for a in range(size):
            for b in range(size):
                gram[a, b] = grams[row, a, b]
            gram[a, a] += precisions[a]
            target[a] = targets[row, a] + precisions[a] * means[row, a]
        _solve(gram, target, normals[row], rows[row])
    return rows


@kernel
def draw_effects(
    features: SparseParts,
    evidence: Evidence,
    rows: Floats,
    effects: Floats,
    prior: tuple[Floats, Floats],
    normals: Floats,
) -> None:
    """One sweep over the features' effects, which moves the rows that have them, in place.

    They are drawn against the ratings. Drawn against the rows, they would hardly move for rows with
    few ratings. `prior` is the effects' mean and precision.
    """
    (starts, owners, values), (grams, targets) = features, evidence
    slopes, curvatures, moves = np.empty((3, len(rows)), np.float32)
    for n in range(rows.shape[1]):
        for row in range(len(rows)):
            slope = targets[row, n]
            for other in range(rows.shape[1]):
                slope -= grams[row, n, other] * rows[row, other]
            slopes[row], curvatures[row], moves[row] = slope, grams[row, n, n], 0
        for feature in range(len(effects)):
            cells = range(starts[feature], starts[feature + 1])
            pull, firmness = prior[1][n] * (prior[0][n] - effects[feature, n]), prior[1][n]
            for cell in cells:
                owner, value = owners[cell], values[cell]
                pull += value * (slopes[owner] - curvatures[owner] * moves[owner])
                firmness += value * value * curvatures[owner]
            step = pull / firmness + normals[feature, n] / np.sqrt(firmness)
            effects[feature, n] += step
            for cell in cells:
                moves[owners[cell]] += values[cell] * step
        rows[:, n] += moves


@kernel
def squared_errors(ratings: SparseParts, rows: Floats, others: Floats) -> Floats:
    starts, columns, values = ratings
    totals = np.zeros(len(rows))
    for row in range(len(rows)):
        for cell in range(starts[row], starts[row + 1]):
            error = values[cell] - rows[row, -1] - others[columns[cell], -1]
            for n in range(rows.shape[1] - 1):
                error -= rows[row, n] * others[columns[cell], n]
            totals[row] += error * error
    return totals


@inner
def _add_rating(
    gram: Floats, target: Floats, other: Floats, stored: Floats, rating: float, noise: float
) -> None:
    size = len(other)
    for a in range(size - 1):
        other[a] = stored[a]
    for a in range(size):
        scaled = noise * other[a]
        target[a] += scaled * (rating - stored[size - 1])
        for b in range(size):
            gram[a, b] += scaled * other[b]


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
