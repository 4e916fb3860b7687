"""Putting events in their one canonical order, and merging repeats."""

import numpy as np

from reco.arrays import Floats, Hashes, Ints
from reco.kernels.compile import kernel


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
def group_by_user(users: Ints, starts: Ints) -> Ints:
    """The order that brings each user's events together: a counting sort."""
    order = np.empty(len(users), np.int32)
    free = starts[:-1].copy()
    for event, user in enumerate(users):
        order[free[user]] = event
        free[user] += 1
    return order


@kernel
def sort_within_users(
    order: Ints, starts: Ints, times: Ints, pairs: Hashes, weights: Floats, ratings: Floats
) -> None:
    """Shell-sorts each user's stretch of `order` by time, in place.

    Ties fall by pair hash, then purchases before returns, then lower ratings first, so the order
    of rows in the source leaves no trace.
    """
    for user in range(len(starts) - 1):
        events = order[starts[user] : starts[user + 1]]
        keys = [
            (times[e], pairs[e], -weights[e], -np.inf if np.isnan(ratings[e]) else ratings[e], e)
            for e in events
        ]
        gap = len(keys)
        while gap > 1:
            gap = max(gap * 4 // 11, 1)
            for position in range(gap, len(keys)):
                key, slot = keys[position], position
                while slot >= gap and key < keys[slot - gap]:
                    keys[slot] = keys[slot - gap]
                    slot -= gap
                keys[slot] = key
        for position, key in enumerate(keys):
            events[position] = key[-1]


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
