"""The array types that pass between layers, and small operations on them."""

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

LINE = 16
"""Floats in a cache line."""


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
    return as_sparse(matrix.T)


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    return sparse(matrix.indptr, matrix.indices, values, matrix.shape[1])


def present(matrix: Sparse) -> Sparse:
    """A one in each stored cell."""
    return with_values(matrix, np.ones_like(matrix.data))


def per_cell(matrix: Sparse, by_row: NDArray[Any]) -> NDArray[Any]:
    """Each row's value, once for each of its stored cells."""
    return np.repeat(by_row, np.diff(matrix.indptr))


def row_sums(matrix: Sparse) -> Floats:
    return np.asarray(matrix @ np.ones(matrix.shape[1], np.float32))


def unit_rows(matrix: Sparse) -> Sparse:
    return with_values(matrix, matrix.data / per_cell(matrix, np.maximum(row_norms(matrix), 1e-30)))


def unit_vectors(vectors: Floats) -> Floats:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.ascontiguousarray(vectors / np.maximum(norms, 1e-30), np.float32)


def lined(rows: int, columns: int) -> Floats:
    """Unset rows of whole cache lines, with room for so many columns. Kernels load by lines."""
    size = -(-columns // LINE) * LINE
    room = np.empty(rows * size + LINE, np.float32)
    start = -room.ctypes.data % (4 * LINE) // 4
    return room[start : start + rows * size].reshape(rows, size)


def padded(vectors: Floats) -> Floats:
    """In `lined` rows, filled up with zeros."""
    ready = vectors.dtype == np.float32 and vectors.flags.c_contiguous
    if ready and not (vectors.shape[1] % LINE or vectors.ctypes.data % (4 * LINE)):
        return vectors
    result = lined(*vectors.shape)
    result[:, : vectors.shape[1]], result[:, vectors.shape[1] :] = vectors, 0
    return result


def as_sparse(matrix: Any) -> Sparse:
    """Any of SciPy's matrices in our layout."""
    rows = csr_array(matrix)
    return sparse(rows.indptr, rows.indices, rows.data, rows.shape[1])


def row_norms(matrix: Sparse) -> Floats:
    return np.sqrt(row_sums(with_values(matrix, matrix.data**2)))


def parts_of(matrix: Sparse) -> SparseParts:
    """A matrix as kernels take it. Unsigned indices spare numba its test for negative ones."""
    return matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32), matrix.data


def row_block(matrix: Sparse, rows: slice) -> SparseParts:
    """Consecutive rows, without a copy of their cells."""
    starts, columns, values = parts_of(matrix)
    starts = starts[rows.start : rows.stop + 1]
    return starts - starts[0], columns[starts[0] : starts[-1]], values[starts[0] : starts[-1]]


def compact_parts_of(matrix: Sparse) -> SparseParts:
    """For a matrix that `accumulate` reads many times over.

    Its columns have 16 bits where they fit, and values that are all ones are left out.
    """
    starts, columns, values = parts_of(matrix)
    values = values[:0] if (values == 1).all() else values
    return starts, columns.astype(np.uint16) if matrix.shape[1] <= 2**16 else columns, values


def pair_keys(users: Ints, items: Ints) -> Ints:
    """One number per pair of indices, whatever the size of their vocabularies."""
    return users.astype(np.int64) << 32 | items


def starts_of(lengths: Ints | Bools) -> Ints:
    """Where each of these consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
