"""Choosing the k best of a row of scores, the best first. Of equal scores, the lower item wins.

A list starts full of empty slots: item -1 at a floor that a score must exceed. Branches that depend
on scores are mispredicted half the time, so the work is done by counting.
"""

import numpy as np

from reco.arrays import Bools, Floats, Ints, SparseParts
from reco.kernels.compile import inlined, inner, kernel
from reco.kernels.lanes import WIDTH, load, lowest_bit, reaching, repeated

_BISECTIONS = 12
_MOST_COUNTED = 1024
_LOW_BITS = 2**31 - 1


@kernel
def top_k_dense(
    block: Floats, seen: tuple[Ints, Ints], allowed: Bools, k: int
) -> tuple[Ints, Floats]:
    items, scores = empty_lists(len(block), k, -np.inf)
    values, ids = np.empty(len(allowed), np.float32), np.arange(len(allowed), dtype=np.uint32)
    room = room_for(len(allowed), k)
    for row in range(len(block)):
        for item in range(len(values)):
            values[item] = block[row, item] if allowed[item] else -np.inf
        for cell in range(seen[0][row], seen[0][row + 1]):
            values[seen[1][cell]] = -np.inf
        select(ids, values, room, items[row], scores[row])
    return items, scores


@kernel
def top_k_sparse(
    block: SparseParts, seen: tuple[Ints, Ints], allowed: Bools, k: int
) -> tuple[Ints, Floats]:
    starts, columns, cells = block
    items, scores = empty_lists(len(starts) - 1, k, -np.inf)
    longest = int(np.int64(np.diff(starts).max())) if len(items) else 0
    eligible, values, room = allowed.copy(), np.empty(longest, np.float32), room_for(longest, k)
    for row in range(len(items)):
        taken = seen[1][seen[0][row] : seen[0][row + 1]]
        ids = columns[starts[row] : starts[row + 1]]
        for item in taken:
            eligible[item] = False
        for n in range(len(ids)):
            values[n] = cells[starts[row] + n] if eligible[ids[n]] else -np.inf
        for item in taken:
            eligible[item] = allowed[item]
        select(ids, values[: len(ids)], room, items[row], scores[row])
    return items, scores


@kernel
def empty_lists(rows: int, k: int, floor: float) -> tuple[Ints, Floats]:
    return np.full((rows, k), -1, np.int32), np.full((rows, k), floor, np.float32)


@kernel
def room_for(width: int, k: int) -> tuple[Floats, Ints]:
    """What `select` works in."""
    return np.empty(WIDTH * (k // 5 + 4), np.float32), np.empty(width + 1, np.int64)


@kernel
def select(
    ids: Ints, values: Floats, room: tuple[Floats, Ints], items: Ints, scores: Floats
) -> None:
    """Fills an empty list. A vectorised pass finds a bar that few more than k values exceed."""
    (peaks, keys), k, count = room, len(items), 0
    bar = _bar(values, peaks, k, scores[0]) if len(values) > 2 * k + WIDTH else scores[0]
    whole = len(values) - len(values) % WIDTH
    for at in range(0, whole, WIDTH):
        bits = reaching(load(values, at), repeated(bar), repeated(bar))
        while bits:
            lane = np.uint64(at + lowest_bit(bits))
            keys[count], count, bits = _key(values[lane], ids[lane]), count + 1, bits & (bits - 1)
    for at in range(whole, len(values)):
        keys[count] = _key(values[at], ids[at])
        count += values[at] > bar
    if count > k + k // 4 + WIDTH:
        _move_best_forward(keys, count, k)
        count = k
    if count > _MOST_COUNTED:
        keys[:count].sort()
        for place in range(min(count, k)):
            key = keys[count - 1 - place]
            items[place], scores[place] = _item(key), _score(key)
        return
    for n in range(count):
        key, place = keys[n], 0
        for other in range(count):
            place += keys[other] > key
        if place < k:
            items[place], scores[place] = _item(key), _score(key)


@inner
def _bar(values: Floats, peaks: Floats, k: int, floor: np.float32) -> np.float32:
    """It deals the values into lanes, and bisects for what k of their peaks exceed."""
    peaks = peaks[: len(values)]
    for lane in range(len(peaks)):
        peaks[lane] = floor
    for start in range(0, len(values), len(peaks)):
        part = values[start : start + len(peaks)]
        for lane in range(len(part)):
            peaks[lane] = part[lane] if part[lane] > peaks[lane] else peaks[lane]
    # As integers, floats keep their order, and the middle of two is near their geometric mean.
    ground, low, high = _ordered(floor), np.int32(_LOW_BITS), _ordered(floor)
    for lane in range(len(peaks)):
        peak = _ordered(peaks[lane])
        low, high = np.int32(min(low, peak if peak > ground else low)), np.int32(max(high, peak))
    bar, under, over = floor, np.int64(low) - 1, np.int64(high)
    for _ in range(_BISECTIONS if high > ground else 0):
        middle = (under + over) >> 1
        tried, above = _score(middle << 32), np.int32(0)
        for lane in range(len(peaks)):
            above = np.int32(above + (peaks[lane] > tried))
        if above < k:
            over = middle
        else:
            bar, under = tried, middle
            if above <= k + k // 16:
                break
    return bar


@inner
def _move_best_forward(keys: Ints, count: int, k: int) -> None:
    """Quickselect, for when many values tie at the bar. Keys never tie."""
    start, stop = 0, count
    while start < k < stop:
        pivot_at = start + (stop - start) * 5 // 13
        pivot, keys[pivot_at], higher = keys[pivot_at], keys[stop - 1], start
        for n in range(start, stop - 1):
            key = keys[n]
            keys[n], keys[higher] = keys[higher], key
            higher += key > pivot
        keys[stop - 1], keys[higher] = keys[higher], pivot
        start, stop = (higher + 1, stop) if higher < k else (start, higher)


@inlined
def _ordered(score: np.float32) -> np.int32:
    bits = np.float32(score).view(np.int32)
    return np.int32(-(bits & _LOW_BITS) if bits < 0 else bits)


@inlined
def _key(score: np.float32, item: int) -> np.int64:
    """The higher, the better."""
    return np.int64((np.int64(_ordered(score)) << 32) | (_LOW_BITS - np.int64(item)))


@inlined
def _item(key: np.int64) -> np.int64:
    return _LOW_BITS - (key & _LOW_BITS)


@inlined
def _score(key: np.int64) -> np.float32:
    size = np.int32(abs(key >> 32)).view(np.float32)
    return np.float32(-size if key < 0 else size)
