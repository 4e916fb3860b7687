"""Latent vectors by least squares: an asker's from their history, and each half-step of ALS."""

from typing import NamedTuple

import numpy as np

from reco.arrays import Floats, SparseParts
from reco.kernels.compile import inlined, kernel
from reco.kernels.lanes import WIDTH, load, multiply_add, repeated, store, total
from reco.kernels.prefetch import prefetch

_TOLERANCE = np.float32(1e-9)  # Of the squared residual, relative to where it began.
_NEARLY_ZERO = np.float32(1e-28)
_LOOK_AHEAD = 8


class Ridges(NamedTuple):
    """Row r's is the diagonal matrix `base + scales[r] * slope`."""

    base: Floats
    slope: Floats
    scales: Floats


@kernel
def solve_rows(
    rows: SparseParts, targets: Floats, ridges: Ridges, others: Floats, vectors: Floats, steps: int
) -> None:
    """Moves each of `vectors` towards the x of (ridge + Z'WZ) x = Z't, by conjugate gradient.

    A row's cells are the weights W, each with a target t, and Z holds their columns' `others`.
    All vectors are padded to whole lanes.
    """
    starts, size = rows[0], others.shape[1]
    room = np.empty(5 * size + WIDTH, np.float32)
    room = room[-np.int64(room.ctypes.data) % (4 * WIDTH) // 4 :]  # From a cache line's start.
    ridge, vector, residual, direction, image = room[: 5 * size].reshape(5, size)
    for row in range(len(vectors)):
        first, stop = int(np.int64(starts[row])), int(np.int64(starts[row + 1]))
        if first == stop:
            vectors[row] = 0
            continue
        _combine(ridge, ridges.base, ridges.scales[row], ridges.slope)
        _copy(vector, vectors[row])
        _sweep(rows, targets, first, stop, others, ridge, vector, residual, True)
        _copy(direction, residual)
        error = _dot(residual, residual)
        enough = max(error * _TOLERANCE, _NEARLY_ZERO)
        for _ in range(steps):
            if error <= enough:
                break
            _sweep(rows, targets, first, stop, others, ridge, direction, image, False)
            step = -error / _dot(direction, image)
            _combine(vector, vector, step, direction)
            _combine(residual, residual, step, image)
            error, earlier_error = _dot(residual, residual), error
            _combine(direction, residual, error / earlier_error, direction)
        _copy(vectors[row], vector)


@inlined
def _sweep(
    rows: SparseParts,
    targets: Floats,
    first: int,
    stop: int,
    others: Floats,
    ridge: Floats,
    vector: Floats,
    out: Floats,
    opening: bool,
) -> None:
    """out = (ridge + Z'WZ) vector, less Z't when `opening` a row.

    It takes four cells at once, so that their sums do not wait for each other. Spare ones repeat
    the last cell at no weight.
    """
    (_, columns, weights), size, zero = rows, len(vector), repeated(0)
    for n in range(0, size, WIDTH):
        store(out, n, multiply_add(load(ridge, n), load(vector, n), zero))
    for cell in range(first, stop, 4):
        if opening or stop - first > 512:  # Else the row's vectors are still in the cache.
            for coming in range(cell + _LOOK_AHEAD, min(cell + _LOOK_AHEAD + 4, len(columns))):
                for n in range(0, size, WIDTH):
                    prefetch(others, np.int64(columns[np.uint64(coming)]) * size + n)
        last = stop - 1
        a, b = np.uint64(cell), np.uint64(min(cell + 1, last))
        c, d = np.uint64(min(cell + 2, last)), np.uint64(min(cell + 3, last))
        at_a, at_b = np.int64(columns[a]) * size, np.int64(columns[b]) * size
        at_c, at_d = np.int64(columns[c]) * size, np.int64(columns[d]) * size
        dot_a = dot_b = dot_c = dot_d = zero
        for n in range(0, size, WIDTH):
            x = load(vector, n)
            dot_a = multiply_add(load(others, at_a + n), x, dot_a)
            dot_b = multiply_add(load(others, at_b + n), x, dot_b)
            dot_c = multiply_add(load(others, at_c + n), x, dot_c)
            dot_d = multiply_add(load(others, at_d + n), x, dot_d)
        aim = np.float32(opening)
        of_a = repeated(weights[a] * total(dot_a) - aim * targets[a])
        of_b = repeated((weights[b] * total(dot_b) - aim * targets[b]) * np.float32(b > a))
        of_c = repeated((weights[c] * total(dot_c) - aim * targets[c]) * np.float32(c > b))
        of_d = repeated((weights[d] * total(dot_d) - aim * targets[d]) * np.float32(d > c))
        for n in range(0, size, WIDTH):
            sums = multiply_add(load(others, at_a + n), of_a, load(out, n))
            sums = multiply_add(load(others, at_b + n), of_b, sums)
            sums = multiply_add(load(others, at_c + n), of_c, sums)
            store(out, n, multiply_add(load(others, at_d + n), of_d, sums))


@inlined
def _dot(first: Floats, second: Floats) -> np.float32:
    sums = repeated(0)
    for n in range(0, len(first), WIDTH):
        sums = multiply_add(load(first, n), load(second, n), sums)
    return np.float32(total(sums))


@inlined
def _combine(target: Floats, first: Floats, factor: np.float32, second: Floats) -> None:
    for n in range(0, len(target), WIDTH):
        store(target, n, multiply_add(repeated(factor), load(second, n), load(first, n)))


@inlined
def _copy(target: Floats, source: Floats) -> None:
    for n in range(0, len(target), WIDTH):
        store(target, n, load(source, n))
