"""Sparse matrix products, a row at a time."""

import numpy as np

from reco.arrays import Floats, Ints, SparseParts
from reco.kernels.compile import inner, kernel
from reco.kernels.prefetch import prefetch

_LOOK_AHEAD = 4


@kernel
def product(left: SparseParts, right: SparseParts, width: int) -> SparseParts:
    """The non-zero cells of `left @ right`, in no order within a row."""
    rows = len(left[0]) - 1
    room = 1
    for row in range(rows):
        room += min(work(left, right, row), width)
    starts = np.zeros(rows + 1, np.int64)
    columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    sums = np.zeros(width, np.float32)
    for row in range(rows):
        accumulate(left, right, row, sums, 1, 1)
        end = starts[row]
        starts[row + 1] = end + collect(left, right, row, sums, columns[end:], values[end:])
    return starts, columns[: starts[-1]], values[: starts[-1]]


@inner
def work(left: SparseParts, right: SparseParts, row: int) -> int:
    """How many multiplications the row takes."""
    total = np.int64(0)
    for via in left[1][left[0][row] : left[0][row + 1]]:
        total += np.int64(right[0][via + 1]) - np.int64(right[0][via])
    return int(total)


@inner
def accumulate(
    left: SparseParts, right: SparseParts, row: int, sums: Floats, left_power: int, right_power: int
) -> None:
    """Adds one row of the product, with each side's cells raised to a power of 0, 1 or 2.

    A `right` without values holds only ones.
    """
    starts, columns, values = right
    right_power = right_power if len(values) else 0
    for position in range(left[0][row], left[0][row + 1]):
        via, factor = left[1][position], left[2][position]
        factor = factor if left_power == 1 else factor * factor if left_power else np.float32(1)
        # Rows of `right` are short and scattered, so waiting for memory would be most of the time.
        coming = starts[left[1][min(position + _LOOK_AHEAD, len(left[1]) - 1)]]
        for cell in range(coming, coming + 48, 16):
            prefetch(columns, cell)
            prefetch(values, cell if right_power else 0)
        cells = range(starts[via], starts[via + 1])
        if right_power == 1:
            for cell in cells:
                sums[columns[cell]] += factor * values[cell]
        elif right_power == 0:
            for cell in cells:
                sums[columns[cell]] += factor
        else:
            for cell in cells:
                sums[columns[cell]] += factor * values[cell] * values[cell]


@kernel
def collect(
    left: SparseParts, right: SparseParts, row: int, sums: Floats, columns: Ints, values: Floats
) -> int:
    """Moves the non-zero sums into `columns` and `values`, which need one spare slot.

    Each cell is written, and kept only by advancing the count: a branch would be mispredicted.
    """
    count = np.uint64(0)
    if work(left, right, row) >= len(sums):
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


@kernel
def filled_in(matrix: SparseParts, width: int, absent: float) -> Floats:
    starts, columns, values = matrix
    dense = np.empty((len(starts) - 1, width), np.float32)
    for row in range(len(dense)):
        dense[row] = absent
        for cell in range(starts[row], starts[row + 1]):
            dense[row, columns[cell]] = values[cell]
    return dense


@kernel
def times_dense(left: SparseParts, right: Floats) -> Floats:
    """`left @ right`, for a `right` whose rows lie in one piece."""
    (starts, columns, values), cells = left, right.reshape(-1)
    result = np.zeros((len(starts) - 1, right.shape[1]), np.float32)
    for row in range(len(result)):
        sums = result[row]
        for cell in range(starts[row], starts[row + 1]):
            coming = np.int64(columns[min(cell + 2 * _LOOK_AHEAD, len(columns) - 1)]) * len(sums)
            for n in range(0, min(len(sums), 128), 16):
                prefetch(cells, coming + n)
            factor, other = values[cell], right[columns[cell]]
            for n in range(len(sums)):
                sums[n] += factor * other[n]
    return result


@kernel
def next_term(
    image: Floats, current: Floats, earlier: Floats, total: Floats, weight: float
) -> None:
    """Turns `image`, G @ current, into the next Chebyshev term of 2 G - 1, and adds that."""
    for row in range(len(image)):
        for n in range(image.shape[1]):
            image[row, n] = 4 * image[row, n] - 2 * current[row, n] - earlier[row, n]
            total[row, n] += weight * image[row, n]
