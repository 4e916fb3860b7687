"""Sparse matrix products, a row at a time: whole, or cut down to each row's nearest neighbours."""

import numpy as np

from reco.arrays import Floats, Ints, SparseParts
from reco.kernels.compile import inner, kernel
from reco.kernels.prefetch import prefetch
from reco.kernels.select import empty_heaps, select_dense, select_sparse

# A vectorised pass over a full row beats revisiting the touched cells, unless they are this much
# fewer than the row is wide.
_SPARSE_ROW = 8
_LOOK_AHEAD = 4


@kernel
def product(left: SparseParts, right: SparseParts, width: int) -> SparseParts:
    """The non-zero cells of `left @ right`, in no order within a row."""
    rows = len(left[0]) - 1
    room = 1
    for row in range(rows):
        room += min(_work(left, right, row), width)
    starts = np.zeros(rows + 1, np.int64)
    columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    sums = np.zeros(width, np.float32)
    for row in range(rows):
        _accumulate(left, right, row, sums)
        end = starts[row]
        starts[row + 1] = end + _collect(left, right, row, sums, columns[end:], values[end:])
    return starts, columns[: starts[-1]], values[: starts[-1]]


@kernel
def nearest(
    left: SparseParts,
    right: SparseParts,
    left_norms: Floats,
    right_norms: Floats,
    shrinkage: float,
    themselves: Ints,
    k: int,
) -> tuple[Ints, Floats]:
    """For each row of `left`, the k columns of `right` with the highest positive shrunk cosine.

    Row r never picks column `themselves[r]`, which is -1 if it has no such column.
    """
    width = len(right_norms)
    items, scores = empty_heaps(len(left_norms), k, 0.0)
    eligible = np.ones(width, np.bool_)
    sums = np.zeros(width, np.float32)
    columns, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    shrink = np.float32(shrinkage + 1e-12)  # Keeps an empty column's 0 / 0 at zero.
    for row, norm in enumerate(left_norms):
        _accumulate(left, right, row, sums)
        if themselves[row] >= 0:
            sums[themselves[row]] = 0
        if _work(left, right, row) * _SPARSE_ROW >= width:
            for column in range(width):
                values[column] = sums[column] / (norm * right_norms[column] + shrink)
                sums[column] = 0
            select_dense(values[:width], eligible, items[row], scores[row])
        else:
            count = _collect(left, right, row, sums, columns, values)
            for cell in range(count):
                values[cell] /= norm * right_norms[columns[cell]] + shrink
            select_sparse(columns[:count], values[:count], eligible, items[row], scores[row])
    return items, scores


@inner
def _work(left: SparseParts, right: SparseParts, row: int) -> int:
    """How many multiplications the row takes."""
    total = np.int64(0)
    for via in left[1][left[0][row] : left[0][row + 1]]:
        total += np.int64(right[0][via + 1]) - np.int64(right[0][via])
    return int(total)


@inner
def _accumulate(left: SparseParts, right: SparseParts, row: int, sums: Floats) -> None:
    starts, columns, values = right
    for position in range(left[0][row], left[0][row + 1]):
        via, factor = left[1][position], left[2][position]
        # Rows of `right` are short and scattered, so waiting for memory would be most of the time.
        coming = starts[left[1][min(position + _LOOK_AHEAD, len(left[1]) - 1)]]
        for cell in range(coming, coming + 48, 16):
            prefetch(columns, cell)
            prefetch(values, cell)
        for cell in range(starts[via], starts[via + 1]):
            sums[columns[cell]] += factor * values[cell]


@kernel
def _collect(
    left: SparseParts, right: SparseParts, row: int, sums: Floats, columns: Ints, values: Floats
) -> int:
    """Moves the non-zero sums into `columns` and `values`, which need one spare slot.

    Each cell is written, and kept only by advancing the count: a branch would be mispredicted.
    """
    count = np.uint64(0)
    if _work(left, right, row) >= len(sums):
        for column in range(len(sums)):
            columns[count], values[count] = column, sums[column]
            count += np.uint64(sums[column] != 0)
        sums[:] = 0
    else:
        for via in left[1][left[0][row] : left[0][row + 1]]:
            for cell in range(right[0][via], right[0][via + 1]):
                column = right[1][cell]
                columns[count], values[count] = column, sums[column]
                count += np.uint64(sums[column] != 0)
                sums[column] = 0
    return int(np.int64(count))
