"""Showing a random list now and then, so that the log can judge lists that were never shown."""

import numpy as np

from reco.arrays import Floats, Ints
from reco.core.ranking import Source


def explored(
    sources: Ints, k: int, share: float, rng: np.random.Generator
) -> tuple[Ints, Floats, bool]:
    """Which slots of a deep list to show, their items' chances there, and whether chance chose.

    A drawn list keeps its pins in place and takes the rest evenly from the deep list. That list
    obeys every filter and cap as a whole, so any part of it does.
    """
    usual = np.arange(min(k, len(sources)))
    pool, open_slots = np.flatnonzero(sources != Source.PIN), sources[usual] != Source.PIN
    shown, drawn = usual.copy(), bool(rng.random() < share)
    if drawn:
        shown[open_slots] = rng.permutation(pool)[: open_slots.sum()]
    chances = (1 - share) * (shown == usual) + share / max(len(pool), 1)
    return shown, np.where(open_slots, chances, 1.0), drawn
