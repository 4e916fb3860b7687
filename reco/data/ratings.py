"""The rating scale, and where on it liking begins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reco.arrays import Floats

# Gives 4 and 5 of five stars, 3.5 and up with half stars, and 7 and up of 1 to 10.
_LIKED_SHARE_OF_SCALE = 0.6
_FEWEST_RATINGS = 20


@dataclass(frozen=True)
class RatingScale:
    low: float
    high: float
    like_from: float

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(low, high, round(low + _LIKED_SHARE_OF_SCALE * (high - low), 6))

    @classmethod
    def of(cls, ratings: Floats) -> Self | None:
        """The scale that these ratings span, or None if all are NaN.

        No scale starts above 1, so a file of only fours and fives holds only likes.
        """
        low, high = (end.reduce(ratings, initial=np.nan) for end in (np.fmin, np.fmax))
        if np.isnan(low):
            return None
        return cls.between(min(float(str(low)), 1.0), float(str(high)))  # 9.9, not 9.8999996.


def usual_range(ratings: Floats) -> tuple[float, float]:
    """Without strays and markers: a 9 or a 99 among five stars would leave nothing else a like.

    From the median, the scale reaches as far as its steps stay small.
    """
    finite = np.isfinite(ratings)
    ordered = np.sort(ratings if finite.all() else ratings[finite])
    if len(ordered) < _FEWEST_RATINGS:
        return -np.inf, np.inf
    values = np.append(ordered[:-1][ordered[1:] != ordered[:-1]], ordered[-1]).astype(float)
    high = float(ordered[len(ordered) // 2])
    step = float(np.quantile(np.diff(values), 0.5, method="lower")) if len(values) > 2 else 1
    step = max(step, 1)
    low, grew = min(high, 1.0), True
    while grew:
        reach = max(0.49 * (high - low), step)
        near = values[(values >= low - reach) & (values <= high + reach)]
        grew = near[0] < low or near[-1] > high
        low, high = min(low, near[0]), max(high, near[-1])
    if len(near) >= 3:
        return low, high
    # Thumbs up and down are far apart, so only what is both rare and remote is a stray.
    strays = max(len(ordered) // 100, 1)
    low, high = min(float(ordered[strays]), 1), float(ordered[-1 - strays])
    return low - max(high - low, 4), high + max(high - low, 4)
