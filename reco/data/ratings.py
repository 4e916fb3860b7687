"""The rating scale, and where on it liking begins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reco.arrays import Floats

# Gives 4 and 5 of five stars, 3.5 and up with half stars, and 7 and up of 1 to 10.
_LIKED_SHARE_OF_SCALE = 0.6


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
