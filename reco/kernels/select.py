"""Choosing the k best of a row of scores. Of equal scores, the lower index wins.

The best so far sit in a heap, `(items, scores)`, with the worst at its root. It starts full of
empty slots: item -1 at a floor that a score must exceed.
"""

import numpy as np

from reco.arrays import Bools, Floats, Ints, SparseParts
from reco.kernels.compile import kernel

_CHUNK = 64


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
    """Fills an empty heap from a full row, and leaves it sorted best first."""
    for start in range(0, len(values), _CHUNK):
        stop = min(start + _CHUNK, len(values))
        worst = scores[0]
        # Most chunks hold nothing better, and this test of a whole chunk vectorises.
        if stop - start == _CHUNK:
            any_better = False
            for offset in range(_CHUNK):
                any_better |= values[np.uint64(start + offset)] > worst
            if not any_better:
                continue
        for item in range(np.uint64(start), np.uint64(stop)):
            if values[item] > worst and eligible[item]:
                _replace_worst(items, scores, len(items), np.int32(item), values[item])
                worst = scores[0]
    _sort(items, scores)


@kernel
def select_sparse(
    columns: Ints, values: Floats, eligible: Bools, items: Ints, scores: Floats
) -> None:
    """As `select_dense`, from cells in any order."""
    for cell in range(len(values)):
        item = np.int32(columns[cell])
        if _beats(item, values[cell], items[0], scores[0]) and eligible[item]:
            _replace_worst(items, scores, len(items), item, values[cell])
    _sort(items, scores)


@kernel
def _beats(item: np.int32, score: float, other_item: np.int32, other_score: float) -> bool:
    return bool((score > other_score) | ((score == other_score) & (item < other_item)))


@kernel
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


@kernel
def _sort(items: Ints, scores: Floats) -> None:
    for size in range(len(items) - 1, 0, -1):
        item, score = items[size], scores[size]
        items[size], scores[size] = items[0], scores[0]
        _replace_worst(items, scores, size, item, score)
