"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Bools: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Hashes: TypeAlias = NDArray[np.uint64]
Sparse: TypeAlias = "csr_array[np.float32, tuple[int, int]]"
SparseParts: TypeAlias = tuple[Ints, Ints, Floats]


def sparse(starts: Ints, columns: Ints, values: Floats, width: int) -> Sparse:
    """A float32 CSR matrix with 32-bit indices, the one layout that kernels are compiled for."""
    return csr_array(
        (
            values.astype(np.float32, copy=False),
            columns.astype(np.int32, copy=False),
            starts.astype(np.int32, copy=False),
        ),
        shape=(len(starts) - 1, width),
    )


def sparse_where(keep: Bools, columns: Ints, values: Floats, width: int) -> Sparse:
    """The kept cells of `(n, k)` columns and values, as a matrix of n rows."""
    return sparse(starts_of(keep.sum(axis=1)), columns[keep], values[keep], width)


def transposed(matrix: Sparse) -> Sparse:
    flipped = matrix.T.tocsr()
    return sparse(flipped.indptr, flipped.indices, flipped.data, matrix.shape[0])


def row_norms(matrix: Sparse) -> Floats:
    squares = sparse(matrix.indptr, matrix.indices, matrix.data**2, matrix.shape[1])
    return np.sqrt(squares @ np.ones(matrix.shape[1], np.float32))


def parts_of(matrix: Sparse) -> SparseParts:
    """A matrix as kernels take it. Unsigned indices spare numba its test for negative ones."""
    return matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32), matrix.data


def compact_parts_of(matrix: Sparse) -> SparseParts:
    """With 16-bit columns where they fit, for a matrix that is read many times over."""
    starts, columns, values = parts_of(matrix)
    return starts, columns.astype(np.uint16) if matrix.shape[1] <= 2**16 else columns, values


def starts_of(lengths: Ints | Bools) -> Ints:
    """Where each of these consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
