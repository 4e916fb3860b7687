"""Which items to ask a new user about."""

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints
from reco.data import likeness
from reco.data.histories import Histories

_CANDIDATES = 500


def popular_and_varied(
    histories: Histories, attributes: pd.DataFrame, eligible: Bools, k: int
) -> Ints:
    """Greedily: the item that the most people have taken, and that is least like those chosen.

    People can answer only about what they know, and an answer that another foretells is wasted.
    """
    known = np.bincount(histories.items, minlength=histories.item_count) + 1.0
    pool = np.flatnonzero(eligible)
    pool = pool[np.argsort(-known[pool], kind="stable")[: max(_CANDIDATES, k)]]
    yardsticks = [likeness.by_audience(histories), likeness.by_attributes(attributes)]
    vectors = [matrix[pool] for matrix in yardsticks if matrix is not None]
    worth: Floats = np.sqrt(known[pool])
    nearest, chosen = np.zeros(len(pool)), []
    for _ in range(min(k, len(pool))):
        chosen.append(int(np.argmax(worth * (1.001 - nearest) ** 2)))
        alike = np.mean([(m @ m[chosen[-1:]].T).toarray()[:, 0] for m in vectors], axis=0)
        nearest, worth[chosen[-1]] = np.maximum(nearest, alike), -1
    return pool[chosen]
