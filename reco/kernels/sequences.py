"""Which items follow which."""

import numpy as np

from reco.arrays import Floats, Ints
from reco.kernels.compile import kernel
from reco.kernels.select import empty_heaps, select_dense


@kernel
def followers(
    log: tuple[Ints, Ints, Floats, Floats],
    occurrences: tuple[Ints, Ints],
    window: int,
    half_life: float,
    backward: float,
    divisors: Floats,
    k: int,
) -> tuple[Ints, Floats]:
    """For each row of `occurrences`, which lists one item's events, its k strongest followers.

    The log holds each event's user, item, strength and place in its history. Events of one moment
    share a place, and follow each other both ways.
    """
    users, items, strengths, places = log
    starts, events = occurrences
    found, scores = empty_heaps(len(starts) - 1, k, 0.0)
    sums, eligible = np.zeros(len(divisors), np.float32), np.ones(len(divisors), np.bool_)
    # Places are whole or half numbers.
    fading = np.exp2(-np.arange(2 * window + 1) / (2 * half_life)).astype(np.float32)
    for row in range(len(found)):
        if starts[row] == starts[row + 1]:
            continue
        for event in events[starts[row] : starts[row + 1]]:
            for step in (1, -1):
                other = event + step
                while 0 <= other < len(users) and users[other] == users[event]:
                    distance = int(2 * abs(places[other] - places[event]))
                    if distance > 2 * window:
                        break
                    way = backward if step < 0 and distance else 1.0
                    sums[items[other]] += (
                        way * fading[distance] * strengths[event] * strengths[other]
                    )
                    other += step
        sums[items[events[starts[row]]]] = 0
        sums /= divisors
        select_dense(sums, eligible, found[row], scores[row])
        sums[:] = 0
    return found, scores
