"""The sparse product, on SciPy matrices."""

import numpy as np

from reco.arrays import Sparse, parts_of, sparse, starts_of
from reco.data.queries import Queries
from reco.kernels.products import product


def multiply(left: Sparse, right: Sparse) -> Sparse:
    width = right.shape[1]
    return sparse(*product(parts_of(left), parts_of(right), width), width)


def rows_of(by_user: Sparse, queries: Queries) -> Sparse:
    """Each asker's row of a matrix of stored users. A stranger's is empty."""
    users = np.full(len(queries), -1) if queries.users is None else queries.users
    known = users >= 0
    picks = sparse(starts_of(known), users[known], np.ones(known.sum()), by_user.shape[0])
    return multiply(picks, by_user)
