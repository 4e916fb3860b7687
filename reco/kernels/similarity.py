"""Every similarity between a row of one matrix and the columns of another, from a few sums.

Over the cells x and y that both have, the sums are of xy, 1, xx, yy, x and y. A formula is listed
with how many of these it needs.
"""

from typing import NamedTuple

import numpy as np

from reco.arrays import Floats, Ints, SparseParts
from reco.kernels.compile import inlined, inner, kernel
from reco.kernels.products import accumulate, collect, work
from reco.kernels.select import empty_lists, room_for, select

RATIO, OVERLAP, COSINE, MSD, EUCLIDEAN, PEARSON = range(6)
_SUMS = (2, 2, 4, 4, 4, 6)
_POWERS = ((1, 1), (0, 0), (2, 0), (0, 2), (1, 0), (0, 1))

# A vectorised pass over a full row beats revisiting the touched cells, unless they are this much
# fewer than the row is wide.
_SPARSE_ROW = 8


class Measure(NamedTuple):
    formula: int
    left_sizes: Floats
    right_sizes: Floats
    """RATIO divides by the product of two sizes, and OVERLAP takes them as counts."""
    shrinkage: float
    supports: Floats
    """Per row, the least count of shared cells."""
    counted: bool
    """If not, the formula is RATIO, all cells are positive, and `supports` bound the sum of xy."""

    def of_rows(self, rows: slice) -> "Measure":
        return self._replace(left_sizes=self.left_sizes[rows], supports=self.supports[rows])


@kernel
def nearest(
    left: SparseParts, right: SparseParts, measure: Measure, themselves: Ints, k: int
) -> tuple[Ints, Floats]:
    """For each row of `left`, the k most similar columns of `right`.

    Row r never picks column `themselves[r]`, which is -1 if it has no such column.
    """
    width, sums = len(measure.right_sizes), _empty_sums(measure)
    items, scores = empty_lists(len(themselves), k, 0.0 if measure.formula == RATIO else -np.inf)
    everyone, room = np.arange(width, dtype=np.uint32), room_for(width, k)
    columns, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    shared, sizes, ratios = np.empty((3, width), np.float32)
    products, counts = sums[0], sums[min(len(sums) - 1, 1)]
    for row, own in enumerate(themselves):
        _add_sums(left, right, row, sums)
        if own >= 0:
            sums[:, own] = 0
        if measure.formula == RATIO and work(left, right, row) * _SPARSE_ROW >= width:
            _ratios(products, counts, measure.right_sizes, row, measure, values)
            for n in range(len(sums)):
                _clear(sums[n])
            select(everyone, values[:width], room, items[row], scores[row])
            continue
        count = collect(left, right, row, counts, columns, values)
        if measure.formula == RATIO:
            for cell in range(count):
                column = columns[cell]
                sizes[cell], shared[cell] = measure.right_sizes[column], values[cell]
                if measure.counted:
                    shared[cell], products[column] = products[column], 0
            _ratios(shared[:count], values, sizes, row, measure, ratios)
            select(columns, ratios[:count], room, items[row], scores[row])
            continue
        for cell in range(count):
            column = columns[cell]
            counts[column] = values[cell]
            values[cell] = _similarity(sums, column, row, measure)
            for n in range(len(sums)):
                sums[n, column] = 0
        select(columns, values[:count], room, items[row], scores[row])
    return items, scores


@kernel
def neighbour_means(
    left: SparseParts,
    right: SparseParts,
    measure: Measure,
    themselves: Ints,
    asked: tuple[Ints, Ints],
    voters: SparseParts,
    k: int,
    prior_weight: float,
) -> Floats:
    """For each row of `left` and each row of `voters` that it asks for, a weighted mean.

    The mean is of that row's values, at the k columns of `right` that are the most similar to the
    row of `left`. It is NaN if none is positively similar.
    """
    starts, targets = asked
    sums, means = _empty_sums(measure), np.full(len(targets), np.nan, np.float32)
    width = len(measure.right_sizes)
    columns, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    positions, room = np.arange(width, dtype=np.uint32), room_for(width, k)
    best, weights = np.empty(k, np.int32), np.empty(k, np.float32)
    for row, own in enumerate(themselves):
        _add_sums(left, right, row, sums)
        if own >= 0:
            sums[:, own] = 0
        for pair in range(starts[row], starts[row + 1]):
            first, size = voters[0][targets[pair]], 0
            for cell in range(first, voters[0][targets[pair] + 1]):
                values[size] = _similarity(sums, voters[1][cell], row, measure)
                size += 1
            best[:], weights[:] = -1, 0
            select(positions, values[:size], room, best, weights)
            total, weight = 0.0, 0.0
            for n in range(min(k, size)):
                if best[n] >= 0:
                    total += weights[n] * voters[2][first + best[n]]
                    weight += weights[n]
            if weight > 0:
                means[pair] = total / (weight + prior_weight)
        if work(left, right, row) * _SPARSE_ROW >= width:
            sums[:] = 0
        else:
            for column in columns[: collect(left, right, row, sums[1], columns, values)]:
                sums[:, column] = 0
    return means


@kernel
def _empty_sums(measure: Measure) -> Floats:
    count = _SUMS[measure.formula] if measure.counted else 1
    return np.zeros((count, len(measure.right_sizes)), np.float32)


@inner
def _clear(sums: Floats) -> None:
    for column in range(len(sums)):
        sums[column] = 0


@inner
def _add_sums(left: SparseParts, right: SparseParts, row: int, sums: Floats) -> None:
    for n in range(len(sums)):
        accumulate(left, right, row, sums[n], _POWERS[n][0], _POWERS[n][1])


@inner
def _ratios(
    products: Floats, counts: Floats, sizes: Floats, row: int, measure: Measure, out: Floats
) -> None:
    shrinkage, support = np.float32(measure.shrinkage + 1e-12), measure.supports[row]
    size = measure.left_sizes[row]
    for column in range(len(products)):
        ratio = products[column] / (size * sizes[column] + shrinkage)
        out[column] = ratio if counts[column] >= support else 0


@inlined
def _similarity(sums: Floats, column: int, row: int, measure: Measure) -> float:
    """NaN where it is not defined, which no comparison selects."""
    xy, n = np.float64(sums[0, column]), np.float64(sums[min(len(sums) - 1, 1), column])
    if n == 0 or n < measure.supports[row]:
        return np.nan
    left_size, right_size = measure.left_sizes[row], measure.right_sizes[column]
    if measure.formula == RATIO:
        return float(xy / (left_size * right_size + measure.shrinkage))
    if measure.formula == OVERLAP:
        return float(xy / (left_size + right_size - n + measure.shrinkage))
    xx, yy = np.float64(sums[2, column]), np.float64(sums[3, column])
    trust = n / (n + measure.shrinkage)
    if measure.formula == MSD:
        return float(trust / (1 + max(xx + yy - 2 * xy, 0) / n))
    if measure.formula == EUCLIDEAN:
        return float(trust / (1 + np.sqrt(max(xx + yy - 2 * xy, 0))))
    noise_x, noise_y = 1e-6 * xx, 1e-6 * yy
    if measure.formula == PEARSON:
        x, y = np.float64(sums[4, column]), np.float64(sums[5, column])
        xy, xx, yy = xy - x * y / n, xx - x * x / n, yy - y * y / n
    return float(trust * xy / np.sqrt(xx * yy)) if xx > noise_x and yy > noise_y else np.nan
