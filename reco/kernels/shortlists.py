"""Each asker's k best items, without keeping the scores of all the others. They are exact."""

import numpy as np

from reco.arrays import Bools, Floats, Ints, SparseParts
from reco.kernels.compile import inlined, inner, kernel
from reco.kernels.lanes import WIDTH, load, lowest_bit, reaching, repeated
from reco.kernels.products import accumulate, collect, work
from reco.kernels.select import empty_lists, room_for, select

TILE = 256
"""Items. Their scores for a block of askers stay in the cache."""

_SPARSE_ROW = 12  # A pass by lanes beats revisiting cells, unless they are this much fewer.
_ROUNDING = np.float32(1.0001)


@kernel
def best_of_product(
    left: SparseParts, right: SparseParts, seen: tuple[Ints, Ints], allowed: Bools, k: int
) -> tuple[Ints, Floats]:
    """Of the non-zero cells of `left @ right`."""
    width = len(allowed)
    items, scores = empty_lists(len(left[0]) - 1, k, -np.inf)
    sums, ids = np.zeros(width, np.float32), np.arange(width, dtype=np.uint32)
    columns, values = np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
    room = room_for(width, k)
    for row in range(len(items)):
        accumulate(left, right, row, sums, 1, 1)
        for cell in range(seen[0][row], seen[0][row + 1]):
            sums[seen[1][cell]] = 0
        if work(left, right, row) * _SPARSE_ROW >= width:
            for item in range(width):
                values[item] = sums[item] if allowed[item] & (sums[item] != 0) else -np.inf
                sums[item] = 0
            select(ids, values[:width], room, items[row], scores[row])
        else:
            count = collect(left, right, row, sums, columns, values)
            for cell in range(count):
                values[cell] = values[cell] if allowed[columns[cell]] else -np.inf
            select(columns, values[:count], room, items[row], scores[row])
    return items, scores


@kernel
def best_of_dots(
    askers: Floats,
    tiles: Floats,
    order: Ints,
    places: Ints,
    reaches: Floats,
    seen: tuple[Ints, Ints],
    allowed: Bools,
    k: int,
) -> tuple[Ints, Floats]:
    """Of dot products. `tiles` holds factors by items, from the longest vector down, in `order`.

    No product exceeds that of the two lengths, so an asker is done once the `reaches` of the
    remaining tiles, their longest lengths, cannot beat their k-th score (Teflioudi et al., 2015).
    """
    items, scores = empty_lists(len(askers), k, -np.inf)
    lengths = np.sqrt((askers * askers).sum(axis=1)) * _ROUNDING
    # Each tile's seen cells, as a linked list.
    latest, earlier = np.full(len(tiles), -1), np.empty(len(seen[1]), np.int64)
    owners = np.empty(len(seen[1]), np.int64)
    for row in range(len(askers)):
        for cell in range(seen[0][row], seen[0][row + 1]):
            tile = places[seen[1][cell]] // TILE
            earlier[cell], latest[tile], owners[cell] = latest[tile], cell, row
    rows, slots, count = np.arange(len(askers)), np.arange(len(askers)), len(askers)
    busy, block = askers.copy(), np.empty((len(askers), TILE), np.float32)
    for tile in range(len(tiles)):
        for slot in range(count - 1, -1, -1):
            row = rows[slot]
            if lengths[row] == 0 or lengths[row] * reaches[tile] < scores[row, 0]:
                count -= 1
                rows[slot], slots[rows[count]] = rows[count], slot
                slots[row] = -1
                for n in range(busy.shape[1]):
                    busy[slot, n] = busy[count, n]
        if not count:
            break
        np.dot(busy[:count], tiles[tile], block[:count])
        cell = latest[tile]
        while cell >= 0:
            if slots[owners[cell]] >= 0:
                block[slots[owners[cell]], places[seen[1][cell]] % TILE] = np.nan
            cell = earlier[cell]
        ids = order[tile * TILE : (tile + 1) * TILE]
        block[:count, len(ids) :] = np.nan
        _offer_tile(block[:count], rows, ids, allowed, items, scores)
    return items, scores


@inner
def _offer_tile(
    block: Floats, rows: Ints, ids: Ints, allowed: Bools, items: Ints, scores: Floats
) -> None:
    """The lists are heaps here, with the worst at the root."""
    for slot in range(len(block)):
        heap, heights = items[rows[slot]], scores[rows[slot]]
        for at in range(0, len(ids), WIDTH):
            bits = reaching(load(block, slot * TILE + at), repeated(heights[0]), repeated(np.nan))
            while bits:
                lane, bits = at + lowest_bit(bits), bits & (bits - 1)
                if allowed[ids[lane]] and _beats(ids[lane], block[slot, lane], heap[0], heights[0]):
                    _replace_worst(heap, heights, ids[lane], block[slot, lane])


@inlined
def _beats(item: np.int32, score: float, other_item: np.int32, other_score: float) -> bool:
    return bool((score > other_score) | ((score == other_score) & (item < other_item)))


@inlined
def _replace_worst(items: Ints, scores: Floats, item: np.int32, score: float) -> None:
    slot, child = 0, 1
    while child < len(items):
        if child + 1 < len(items):
            child += _beats(items[child], scores[child], items[child + 1], scores[child + 1])
        if not _beats(item, score, items[child], scores[child]):
            break
        items[slot], scores[slot] = items[child], scores[child]
        slot, child = child, 2 * child + 1
    items[slot], scores[slot] = item, score
