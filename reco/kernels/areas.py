"""The area under the ROC curve, by counting."""

import numpy as np

from reco.arrays import Floats, Ints
from reco.kernels.compile import inner, kernel


@kernel
def areas(
    scores: Floats, spares: Floats, liked: tuple[Ints, Ints], seen: tuple[Ints, Ints]
) -> Floats:
    """Per row, the chance that a liked item outranks one that is neither liked nor seen.

    Items without a score lie under the rest, in the order of `spares`. A tie counts half. Both
    blocks are used up.
    """
    found, width = np.full(len(scores), np.nan), scores.shape[1]
    for row in range(len(scores)):
        own, spare = scores[row], spares[row]
        items = liked[1][liked[0][row] : liked[0][row + 1]]
        items = items[items < width]
        ours, our_spares = own[items], spare[items]
        own[items] = own[seen[1][seen[0][row] : seen[0][row + 1]]] = np.nan
        rivals = 0
        for item in range(width):
            spare[item] = spare[item] if own[item] == -np.inf else np.nan
            rivals += own[item] == own[item]
        if len(items) and rivals:
            halves = 0
            for n in range(len(items)):
                silent = ours[n] == -np.inf
                halves += _halves(spare, our_spares[n]) if silent else _halves(own, ours[n])
            found[row] = halves / (2 * len(items) * rivals)
    return found


@inner
def _halves(rivals: Floats, score: np.float32) -> int:
    """Two for each rival that is beaten, and one for each tie."""
    count = np.int32(0)
    for n in range(len(rivals)):
        count = np.int32(count + np.int32(rivals[n] < score) + np.int32(rivals[n] <= score))
    return int(count)
