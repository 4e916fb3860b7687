"""Putting events in their one canonical order, and merging repeats."""

from typing import TypeAlias

import numpy as np

from reco.arrays import Bools, Floats, Hashes, Ints
from reco.kernels.compile import inner, kernel

TieBreaks: TypeAlias = tuple[Hashes, Floats, Floats, Hashes]


@kernel
def pair_hashes(users: Ints, items: Ints, user_hashes: Hashes, item_hashes: Hashes) -> Hashes:
    """A well-mixed number per (user, item) that depends only on the two ids."""
    mixed = np.empty(len(users), np.uint64)
    for n in range(len(users)):
        value = user_hashes[users[n]] * np.uint64(0x9E3779B97F4A7C15) + item_hashes[items[n]]
        value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        mixed[n] = value ^ (value >> np.uint64(32))
    return mixed


@kernel
def group_events(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each group's events start, and the order that brings them together: a counting sort."""
    sizes = np.zeros(count + 1, np.int32)
    for group in groups:
        sizes[group + 1] += 1
    starts = np.cumsum(sizes)
    order = np.empty(len(groups), np.int32)
    free = starts.astype(np.int32)
    for event, group in enumerate(groups):
        order[free[group]] = event
        free[group] += 1
    return starts, order


@kernel
def sort_within_users(order: Ints, starts: Ints, keys: Ints, tie_breaks: TieBreaks) -> None:
    """Shell-sorts each user's stretch of `order` by `keys`, in place."""
    for user in range(len(starts) - 1):
        events = order[starts[user] : starts[user + 1]]
        _sort(events, keys[events], tie_breaks)


@inner
def _sort(events: Ints, keys: Ints, tie_breaks: TieBreaks) -> None:
    rising = 0
    for position in range(1, len(keys)):
        rising += keys[position - 1] < keys[position]
    gap = len(keys) if rising < len(keys) - 1 else 1  # Most logs are in order already.
    while gap > 1:
        gap = max(gap * 4 // 11, 1) if gap > 24 else 1
        for position in range(gap, len(keys)):
            key, event, slot = keys[position], events[position], position
            while slot >= gap and key <= keys[slot - gap]:
                if key == keys[slot - gap] and not _precedes(event, events[slot - gap], tie_breaks):
                    break
                keys[slot], events[slot] = keys[slot - gap], events[slot - gap]
                slot -= gap
            keys[slot], events[slot] = key, event


@inner
def _precedes(first: int, second: int, tie_breaks: TieBreaks) -> bool:
    """By pair hash, then purchases before returns, then lower ratings first, then by all else.

    So the order of rows in the source leaves no trace.
    """
    pairs, weights, ratings, others = tie_breaks
    if pairs[first] != pairs[second]:
        return bool(pairs[first] < pairs[second])
    if weights[first] != weights[second]:
        return bool(weights[first] > weights[second])
    one = -np.inf if np.isnan(ratings[first]) else ratings[first]
    other = -np.inf if np.isnan(ratings[second]) else ratings[second]
    return bool(one < other if one != other else others[first] < others[second])


@kernel
def settle_returns(pairs: Ints, weights: Floats, units: Floats) -> Floats:
    """Weights, for events sorted by pair and time, each with the size of its type's weight.

    A negative event takes back events of its own size. Once none of those is left, it takes back
    the lesser ones too, but never a greater one.
    """
    settled, sizes = weights.copy(), np.unique(units)
    left = np.zeros(len(sizes))
    for event in range(len(pairs)):
        if event and pairs[event] != pairs[event - 1]:
            left[:] = 0
        size, before = np.searchsorted(sizes, units[event]), left.sum()
        left[size] += weights[event]
        if weights[event] < 0 and left[size] <= 0:
            left[: size + 1] = 0
            # With nothing left, it goes beyond any rounding.
            settled[event] = (
                left.sum() - before if left.any() else min(weights[event], -1.001 * before)
            )
    return settled


@kernel
def merge_repeats(
    starts: Ints, items: Ints, weights: Floats, ratings: Floats, item_count: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """One entry per row and item: new row starts, its last event, net weight and latest rating."""
    merged_starts = np.zeros(len(starts), np.int64)
    last_events = np.empty(len(items), np.int64)
    net_weights = np.empty(len(items), np.float32)
    latest_ratings = np.empty(len(items), np.float32)
    last = np.empty(item_count, np.int64)
    net = np.empty(item_count, np.float32)
    latest = np.empty(item_count, np.float32)
    count = 0
    for row in range(len(starts) - 1):
        events = range(starts[row], starts[row + 1])
        for event in events:
            net[items[event]] = 0
            latest[items[event]] = np.nan
        for event in events:
            item, weight = items[event], weights[event]
            rated = not np.isnan(ratings[event])
            if rated:
                latest[item] = ratings[event]
            # Rating again corrects; it does not add. A return cancels only what came before it.
            corrects = rated and weight > 0
            net[item] = max(net[item], weight) if corrects else max(net[item] + weight, 0)
            last[item] = event
        for event in events:
            item = items[event]
            if last[item] == event:
                last_events[count] = event
                net_weights[count] = net[item]
                latest_ratings[count] = latest[item]
                count += 1
        merged_starts[row + 1] = count
    return merged_starts, last_events[:count], net_weights[:count], latest_ratings[:count]


@kernel
def are_among(cells: tuple[Ints, Ints], others: tuple[Ints, Ints], width: int) -> Bools:
    """Per cell, whether the same row of `others` has its column. Each is row starts and columns."""
    found, latest_rows = np.empty(len(cells[1]), np.bool_), np.full(width, -1, np.int32)
    for row in range(len(cells[0]) - 1):
        if cells[0][row] < cells[0][row + 1]:
            for other in range(others[0][row], others[0][row + 1]):
                latest_rows[others[1][other]] = row
            for cell in range(cells[0][row], cells[0][row + 1]):
                found[cell] = latest_rows[cells[1][cell]] == row
    return found


@kernel
def pair_off(
    first: tuple[Ints, Hashes, Ints, Bools], second: tuple[Ints, Hashes, Ints, Bools], slack: int
) -> None:
    """Pairs events of equal keys and near times, and marks them. Marked ones are passed over.

    A side is its order by key and time, and its keys, times and marks.
    """
    (order, keys, times, marks), (other_order, other_keys, other_times, other_marks) = first, second
    at, other_at = 0, 0
    while at < len(order) and other_at < len(other_order):
        one, other = order[at], other_order[other_at]
        same, gap = keys[one] == other_keys[other], times[one] - other_times[other]
        if marks[one] or keys[one] < other_keys[other] or (same and gap < -slack):
            at += 1
        elif other_marks[other] or not same or gap > slack:
            other_at += 1
        else:
            marks[one] = other_marks[other] = True
