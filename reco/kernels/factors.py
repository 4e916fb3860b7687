"""A user's latent vector from their history."""

import numpy as np

from reco.arrays import Floats, SparseParts
from reco.kernels.compile import inner, kernel

_TOLERANCE = np.float32(1e-11)  # Of the squared residual, relative to where it began.


@kernel
def fold_in(
    histories: SparseParts, targets: Floats, ridges: Floats, item_vectors: Floats
) -> Floats:
    """Solves (ridge I + Z'WZ) x = Z't for each history, whose cells are the weights W.

    Z holds the vectors of the history's items, and t has one target per cell. Conjugate gradient
    is done in a few steps if the system is well conditioned.
    """
    starts, items, weights = histories
    factors = item_vectors.shape[1]
    vectors = np.zeros((len(starts) - 1, factors), np.float32)
    residual = np.empty(factors, np.float32)
    direction, image = np.empty_like(residual), np.empty_like(residual)
    for row in range(len(vectors)):
        cells = range(starts[row], starts[row + 1])
        residual[:] = 0
        for cell in cells:
            _add(residual, targets[cell], item_vectors[items[cell]])
        _combine(direction, residual, np.float32(0), residual)
        error = _dot(residual, residual)
        enough = error * _TOLERANCE
        for _ in range(2 * factors):
            if error <= enough:
                break
            _combine(image, direction, ridges[row] - np.float32(1), direction)
            for cell in cells:
                item = item_vectors[items[cell]]
                _add(image, weights[cell] * _dot(item, direction), item)
            step = error / _dot(direction, image)
            _add(vectors[row], step, direction)
            _add(residual, -step, image)
            error, earlier_error = _dot(residual, residual), error
            _combine(direction, residual, error / earlier_error, direction)
    return vectors


@inner
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return total


@inner
def _add(target: Floats, factor: np.float32, vector: Floats) -> None:
    for n in range(len(target)):
        target[n] += factor * vector[n]


@inner
def _combine(target: Floats, first: Floats, factor: np.float32, second: Floats) -> None:
    for n in range(len(target)):
        target[n] = first[n] + factor * second[n]
