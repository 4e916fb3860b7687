"""Choosing the k best of a row of scores. Of equal scores, the lower index wins.

The best so far sit in a heap, `(items, scores)`, with the worst at its root. It starts full of
empty slots: item -1 at a floor that a score must exceed.
"""

import numpy as np

from reco.arrays import Bools, Floats, Ints, SparseParts
from reco.kernels.compile import inner, kernel

_BISECTIONS = 16


@kernel
def top_k_dense(
    block: Floats, seen: tuple[Ints, Ints], allowed: Bools, k: int
) -> tuple[Ints, Floats]:
    items, scores = empty_heaps(len(block), k, -np.inf)
    eligible = allowed.copy()
    for row in range(len(block)):
        taken = seen[1][seen[0][row] : seen[0][row + 1]]
        for item in taken:
            eligible[item] = False
        select_dense(block[row], eligible, items[row], scores[row])
        for item in taken:
            eligible[item] = allowed[item]
    return items, scores


@kernel
def top_k_sparse(
    block: SparseParts, seen: tuple[Ints, Ints], allowed: Bools, k: int
) -> tuple[Ints, Floats]:
    starts, columns, values = block
    items, scores = empty_heaps(len(starts) - 1, k, -np.inf)
    eligible = allowed.copy()
    for row in range(len(starts) - 1):
        taken = seen[1][seen[0][row] : seen[0][row + 1]]
        for item in taken:
            eligible[item] = False
        cells = slice(starts[row], starts[row + 1])
        select_sparse(columns[cells], values[cells], eligible, items[row], scores[row])
        for item in taken:
            eligible[item] = allowed[item]
    return items, scores


@kernel
def empty_heaps(rows: int, k: int, floor: float) -> tuple[Ints, Floats]:
    return np.full((rows, k), -1, np.int32), np.full((rows, k), floor, np.float32)


@kernel
def select_dense(values: Floats, eligible: Bools, items: Ints, scores: Floats) -> None:
    """Fills an empty heap from a full row, and leaves it sorted best first.

    One vectorised pass deals the row into lanes and finds each lane's peak. The k best lie in the
    lanes with the k highest peaks, so only those few are looked at again.
    """
    lanes = max(17, (len(items) // 4) | 1) * 16  # Never a power of two: those share cache sets.
    peaks = np.full(lanes, scores[0], np.float32)
    for start in range(0, len(values), lanes):
        part, wanted = values[start : start + lanes], eligible[start : start + lanes]
        for lane in range(len(part)):
            peaks[lane] = part[lane] if wanted[lane] & (part[lane] > peaks[lane]) else peaks[lane]
    bar = _bar(peaks, len(items), scores[0])
    for lane in range(lanes):
        if peaks[lane] > bar:
            for item in range(np.uint32(lane), np.uint32(len(values)), np.uint32(lanes)):
                if values[item] > bar:
                    _offer(items, scores, np.int32(item), values[item], eligible)
    _sort(items, scores)


@inner
def select_sparse(
    columns: Ints, values: Floats, eligible: Bools, items: Ints, scores: Floats
) -> None:
    """As `select_dense`, from cells in any order."""
    for cell in range(len(values)):
        if values[cell] >= scores[0]:
            _offer(items, scores, np.int32(columns[cell]), values[cell], eligible)
    _sort(items, scores)


@inner
def _bar(peaks: Floats, k: int, floor: np.float32) -> np.float32:
    """A score that at least k peaks exceed, and seldom many more, by bisection. Else the floor."""
    low, high = np.float32(np.inf), floor
    for peak in peaks:
        low, high = min(low, peak if peak > floor else low), max(high, peak)
    bar = floor
    for _ in range(_BISECTIONS):
        middle, above = np.float32(0.5) * (low + high), 0
        for lane in range(len(peaks)):
            above += peaks[lane] > middle
        if above < k:
            high = middle
        else:
            bar = low = middle
            if above <= k + k // 8:
                break
    return bar


@inner
def _offer(items: Ints, scores: Floats, item: np.int32, score: float, eligible: Bools) -> None:
    if _beats(item, score, items[0], scores[0]) and eligible[item]:
        _replace_worst(items, scores, len(items), item, score)


@inner
def _beats(item: np.int32, score: float, other_item: np.int32, other_score: float) -> bool:
    return bool((score > other_score) | ((score == other_score) & (item < other_item)))


@inner
def _replace_worst(items: Ints, scores: Floats, size: int, item: np.int32, score: float) -> None:
    slot, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _beats(items[child], scores[child], items[child + 1], scores[child + 1])
        if not _beats(item, score, items[child], scores[child]):
            break
        items[slot], scores[slot] = items[child], scores[child]
        slot, child = child, 2 * child + 1
    items[slot], scores[slot] = item, score


@inner
def _sort(items: Ints, scores: Floats) -> None:
    for size in range(len(items) - 1, 0, -1):
        item, score = items[size], scores[size]
        items[size], scores[size] = items[0], scores[0]
        _replace_worst(items, scores, size, item, score)
