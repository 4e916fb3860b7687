"""The sparse product, on SciPy matrices."""

import numpy as np

from reco.arrays import Floats, Sparse, parts_of, sparse, sparse_where, starts_of
from reco.data.queries import Queries
from reco.kernels.products import accumulate, product
from reco.kernels.shortlists import best_of_product


def multiply(left: Sparse, right: Sparse) -> Sparse:
    width = right.shape[1]
    return sparse(*product(parts_of(left), parts_of(right), width), width)


def shortlisted(left: Sparse, right: Sparse, queries: Queries) -> Sparse:
    """Of the product, each query's best eligible cells."""
    items, scores = best_of_product(
        parts_of(left), parts_of(right), *queries.limits, queries.length
    )
    return sparse_where(items >= 0, items, scores, right.shape[1])


def row_product(left: Sparse, row: int, right: Sparse) -> Floats:
    """One row of the product, in full."""
    sums = np.zeros(right.shape[1], np.float32)
    accumulate(parts_of(left), parts_of(right), row, sums, 1, 1)
    return sums


def rows_of(by_user: Sparse, queries: Queries) -> Sparse:
    """Each asker's row of a matrix of stored users. A stranger's is empty."""
    users = np.full(len(queries), -1) if queries.users is None else queries.users
    known = users >= 0
    picks = sparse(starts_of(known), users[known], np.ones(known.sum()), by_user.shape[0])
    return multiply(picks, by_user)
