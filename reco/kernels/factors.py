"""Latent vectors by least squares: an asker's from their history, and each half-step of ALS."""

from typing import NamedTuple

import numpy as np

from reco.arrays import Floats, SparseParts, lined
from reco.kernels.compile import inlined, inner
from reco.kernels.lanes import WIDTH, load, multiply_add, repeated, store, total
from reco.kernels.prefetch import prefetch

_TOLERANCE = np.float32(1e-9)  # Of the squared residual, relative to where it began.
_NEARLY_ZERO = np.float32(1e-28)
_LOOK_AHEAD = 8
_USUAL_SIZES = (32, 64, 128)


class Ridges(NamedTuple):
    """Row r's is the diagonal matrix `base + scales[r] * slope`."""

    base: Floats
    slope: Floats
    scales: Floats


def solve_rows(
    rows: SparseParts, targets: Floats, ridges: Ridges, others: Floats, vectors: Floats, steps: int
) -> None:
    """Moves each of `vectors` towards the x of (ridge + Z'WZ) x = Z't, by conjugate gradient.

    A row's cells are the weights W, each with a target t, and Z holds their columns' `others`.
    All vectors are padded to whole lanes.
    """
    # A tuple's length is part of its type, so each of these sizes gets code without inner loops.
    known = (0,) * (others.shape[1] // WIDTH if others.shape[1] in _USUAL_SIZES else 0)
    _solve_rows(rows, targets, ridges, others, vectors, steps, known, lined(7, others.shape[1]))


@inner
def _solve_rows(
    rows: SparseParts,
    targets: Floats,
    ridges: Ridges,
    others: Floats,
    vectors: Floats,
    steps: int,
    known: tuple[int, ...],
    work: Floats,
) -> None:
    starts, size = rows[0], WIDTH * len(known) if len(known) else others.shape[1]
    ridge, vector, residual, direction, image = work[0], work[1], work[2], work[3], work[4]
    inverse, scaled = work[5], work[6]
    for row in range(len(vectors)):
        first, stop = int(np.int64(starts[row])), int(np.int64(starts[row + 1]))
        if first == stop:
            for n in range(size):
                vectors[row, n] = 0
            continue
        _combine(size, ridge, ridges.base, ridges.scales[row], ridges.slope)
        _copy(size, vector, vectors[row])
        _sweep(size, rows, targets, first, stop, others, ridge, vector, residual, True)
        for n in range(size):  # The ridge is most of the system, and so preconditions it.
            inverse[n] = 1 / max(ridge[n], _NEARLY_ZERO)
        _scale(size, direction, residual, inverse)
        error = _dot(size, residual, direction)
        enough = max(error * _TOLERANCE, _NEARLY_ZERO)
        for _ in range(steps):
            if error <= enough:
                break
            _sweep(size, rows, targets, first, stop, others, ridge, direction, image, False)
            step = -error / _dot(size, direction, image)
            _combine(size, vector, vector, step, direction)
            _combine(size, residual, residual, step, image)
            _scale(size, scaled, residual, inverse)
            error, earlier_error = _dot(size, residual, scaled), error
            _combine(size, direction, scaled, error / earlier_error, direction)
        _copy(size, vectors[row], vector)


@inlined
def _sweep(
    size: int,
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
    (_, columns, weights), zero = rows, repeated(0)
    _scale(size, out, vector, ridge)
    for cell in range(first, stop, 4):
        if opening or stop - first > 512:  # Else the row's vectors are still in the cache.
            for ahead in range(_LOOK_AHEAD, _LOOK_AHEAD + 4):
                coming = np.int64(columns[np.uint64(min(cell + ahead, len(columns) - 1))]) * size
                for n in range(0, size, WIDTH):
                    prefetch(others, coming + n)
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
def _dot(size: int, first: Floats, second: Floats) -> np.float32:
    sums = repeated(0)
    for n in range(0, size, WIDTH):
        sums = multiply_add(load(first, n), load(second, n), sums)
    return np.float32(total(sums))


@inlined
def _combine(size: int, target: Floats, first: Floats, factor: np.float32, second: Floats) -> None:
    for n in range(0, size, WIDTH):
        store(target, n, multiply_add(repeated(factor), load(second, n), load(first, n)))


@inlined
def _copy(size: int, target: Floats, source: Floats) -> None:
    for n in range(0, size, WIDTH):
        store(target, n, load(source, n))


@inlined
def _scale(size: int, target: Floats, source: Floats, factors: Floats) -> None:
    for n in range(0, size, WIDTH):
        store(target, n, multiply_add(load(source, n), load(factors, n), repeated(0)))
