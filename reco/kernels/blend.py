"""Adding standardised scores to a total in which minus infinity means "no opinion yet"."""

import numpy as np

from reco.arrays import Floats, SparseParts
from reco.kernels.compile import kernel

_NO_OPINION = np.float32(-np.inf)


@kernel
def add_dense(total: Floats, block: Floats, weight: float) -> None:
    """Adds `weight` times each score's z-score among its row's opinions."""
    for row in range(len(block)):
        values, target = block[row], total[row]
        count, plain, squared = 0, 0.0, 0.0
        for item in range(len(values)):
            opinion = values[item] != _NO_OPINION
            value = np.float64(values[item]) if opinion else 0.0
            count += opinion
            plain += value
            squared += value * value
        mean, scale = _standard(count, plain, squared, weight)
        for item in range(len(values)):
            added = _plus(target[item], (values[item] - mean) * scale)
            target[item] = added if values[item] != _NO_OPINION else target[item]


@kernel
def add_sparse(total: Floats, block: SparseParts, weight: float) -> None:
    """As `add_dense`, with absent cells counted as zeros, and zero left where it is."""
    starts, columns, values = block
    for row in range(len(total)):
        cells = range(starts[row], starts[row + 1])
        plain, squared = 0.0, 0.0
        for cell in cells:
            plain += values[cell]
            squared += np.float64(values[cell]) ** 2
        _, scale = _standard(total.shape[1], plain, squared, weight)
        for cell in cells:
            total[row, columns[cell]] = _plus(total[row, columns[cell]], values[cell] * scale)


@kernel
def _standard(
    count: int, plain: float, squared: float, weight: float
) -> tuple[np.float32, np.float32]:
    """The mean, and the factor that gives a spread of `weight`: zero for constant scores."""
    mean = plain / max(count, 1)
    variance = squared / max(count, 1) - mean * mean
    constant = variance <= 1e-12 * mean * mean
    return np.float32(mean), np.float32(0.0 if constant else weight / np.sqrt(variance))


@kernel
def _plus(total: np.float32, value: np.float32) -> np.float32:
    return value if total == _NO_OPINION else total + value
