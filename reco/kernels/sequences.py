"""Which items follow which."""

import numpy as np

from reco.arrays import Floats, Ints
from reco.kernels.compile import kernel
from reco.kernels.select import empty_lists, room_for, select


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
    found, scores = empty_lists(len(starts) - 1, k, 0.0)
    width = len(divisors)
    sums, values = np.zeros(width, np.float32), np.empty(width, np.float32)
    touched, room = np.empty(width + 1, np.uint32), room_for(width, k)
    # Places are whole or half numbers.
    fading = np.exp2(-np.arange(2 * window + 1) / (2 * half_life)).astype(np.float32)
    for row in range(len(found)):
        if starts[row] == starts[row + 1]:
            continue
        count = 0
        for event in events[starts[row] : starts[row + 1]]:
            for step in (1, -1):
                other = event + step
                while 0 <= other < len(users) and users[other] == users[event]:
                    distance = int(2 * abs(places[other] - places[event]))
                    if distance > 2 * window:
                        break
                    way = backward if step < 0 and distance else 1.0
                    before, touched[count] = sums[items[other]], items[other]
                    gain = way * fading[distance] * strengths[event] * strengths[other]
                    sums[items[other]] = before + gain
                    count += (before == 0) & (sums[items[other]] != 0)
                    other += step
        sums[items[events[starts[row]]]] = 0
        for n in range(count):
            values[n], sums[touched[n]] = sums[touched[n]] / divisors[touched[n]], 0
        select(touched, values[:count], room, found[row], scores[row])
    return found, scores
