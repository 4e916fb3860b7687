"""Means over users, with 95% intervals. Users are the independent units, never their events."""

from dataclasses import dataclass
from math import nan, sqrt
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import BeforeValidator
from scipy.special import stdtr, stdtrit

from reco.arrays import Floats, Ints

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2

Number: TypeAlias = Annotated[float, BeforeValidator(lambda value: nan if value is None else value)]
"""NaN where there is nothing to measure, which is null in JSON."""


@dataclass(frozen=True)
class Estimate:
    value: Number
    low: Number
    high: Number

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def __str__(self) -> str:
        return f"{self.value:.4f} ({self.low:.4f} to {self.high:.4f})"


UNKNOWN = Estimate(nan, nan, nan)


def mean(values: Floats, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
    """Student's t interval for the mean of values that lie within the given bounds.

    NaN stands for a user of whom the value is not defined.
    """
    values = values[~np.isnan(values)]
    if not len(values):
        return UNKNOWN
    value = float(np.mean(values))
    if np.ptp(values) == 0:
        # Equal values show no spread, yet this share of all users could still be anywhere.
        unseen = 1 - _TAIL ** (1 / len(values))
        return Estimate(
            value, value - unseen * (value - lowest), value + unseen * (highest - value)
        )
    half = margin(values)
    return Estimate(value, max(value - half, lowest), min(value + half, highest))


def paired_difference(first: Floats, second: Floats) -> Estimate:
    """The mean of `first - second`, for a metric from 0 to 1 measured on the same users.

    Each bound allows for one more user, at that extreme. Otherwise a model with many small wins
    and rare large losses would look surely better, in a sample that missed the losses.
    """
    if not len(first):
        return UNKNOWN
    differences = first - second
    worse, better = (mean(np.append(differences, extreme), lowest=-1.0) for extreme in (-1, 1))
    return Estimate(float(differences.mean()), worse.low, better.high)


def p_value(values: Floats) -> float:
    """Of the two-sided t-test that the mean is zero."""
    if len(values) < 2 or np.ptp(values) == 0:
        return 1.0
    return 2 * float(stdtr(len(values) - 1, -abs(np.mean(values)) / standard_error(values)))


def linearised(sums: Floats | Ints, counts: Floats | Ints) -> Floats:
    """Per-user values whose mean is sum(sums) / sum(counts), and whose spread gives its error.

    This is the delta method.
    """
    ratio = sums.sum() / counts.sum()
    return np.asarray(ratio + (sums - ratio * counts) / counts.mean())


def margin(values: Floats, tail: float = _TAIL) -> float:
    """Half the width of Student's t interval for the mean, with `tail` beyond each bound."""
    return standard_error(values) * float(stdtrit(len(values) - 1, 1 - tail))


def standard_error(values: Floats) -> float:
    return float(np.std(values, ddof=1)) / sqrt(len(values)) if len(values) > 1 else nan
