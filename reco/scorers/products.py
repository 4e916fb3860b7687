"""The sparse kernels, on SciPy matrices."""

import numpy as np

from reco.arrays import Floats, Ints, Sparse, parts_of, sparse
from reco.kernels.products import product

# The weight of an imagined neighbour who agrees with the biases, so that one faint real
# neighbour cannot decide a rating.
_PRIOR_WEIGHT = 0.25


def multiply(left: Sparse, right: Sparse) -> Sparse:
    width = right.shape[1]
    return sparse(*product(parts_of(left), parts_of(right), width), width)


def present(matrix: Sparse) -> Sparse:
    """A one in each stored cell."""
    return sparse(matrix.indptr, matrix.indices, np.ones_like(matrix.data), matrix.shape[1])


def damped_mean(sums: Sparse, weights: Sparse, rows: Ints, items: Ints) -> Floats:
    """The given cells of `sums / weights`, drawn towards zero. Item -1 gives zero."""
    means = sums.toarray()[rows, items] / (weights.toarray()[rows, items] + _PRIOR_WEIGHT)
    return np.where(items >= 0, means, np.float32(0))
