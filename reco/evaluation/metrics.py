"""The metrics, as plain functions of arrays."""

from dataclasses import astuple
from math import sqrt

import numpy as np

from reco.arrays import Bools, Floats, Ints
from reco.evaluation.estimates import UNKNOWN, Estimate, linearised, mean

_ATTENTION = 0.5 ** (1 / 4)  # The fifth slot is seen half as often as the first.


def list_metrics(hits: Bools, relevant: Ints, k: int) -> dict[str, Floats]:
    """Per-user values, from which slots were hits and how many items each user found relevant.

    `hits` may have fewer than k columns. The definitions are those of trec_eval.
    """
    positions = np.arange(1, hits.shape[1] + 1)
    found = hits.sum(axis=1)
    ideal_lengths = np.minimum(relevant, k)
    ideals = np.cumsum(1 / np.log2(2 + np.arange(ideal_lengths.max(initial=0))))
    attention = hits @ _ATTENTION ** (positions - 1)
    return {
        "ndcg": (hits / np.log2(1 + positions)).sum(axis=1) / ideals[ideal_lengths - 1],
        "precision": found / k,
        "recall": found / relevant,
        "f1": 2 * found / (k + relevant),
        "map": (hits * hits.cumsum(axis=1) / positions).sum(axis=1) / relevant,
        "mrr": (hits / positions).max(axis=1, initial=0),
        "hit_rate": (found > 0).astype(np.float64),
        "half_life": attention * (1 - _ATTENTION) / (1 - _ATTENTION**ideal_lengths),
    }


def coverage(lists: Ints, catalogue: int) -> Estimate:
    """The share of the catalogue in anyone's list, with a jackknife interval over users.

    Coverage grows with the number of users, so the interval is for another group of this size.
    """
    if not len(lists):
        return UNKNOWN
    shown = np.bincount(lists[lists >= 0], minlength=catalogue)
    lost_without = ((shown[lists] == 1) & (lists >= 0)).sum(axis=1)
    half = 1.96 * sqrt((len(lists) - 1) * lost_without.var()) / catalogue
    value = np.count_nonzero(shown) / catalogue
    return Estimate(float(value), float(max(value - half, 0)), float(min(value + half, 1)))


def rating_errors(
    users: Ints, errors: Floats, supported: Bools, span: float
) -> dict[str, Estimate]:
    """RMSE, MAE and NMAE over all ratings, on a scale whose ends are `span` apart."""
    largest = max(span, float(np.abs(errors).max()))  # Test ratings may lie outside the scale.
    rows = np.unique(users, return_inverse=True)[1]
    counts = np.bincount(rows)
    squared = mean(linearised(np.bincount(rows, errors**2), counts), highest=largest**2)
    absolute = mean(linearised(np.bincount(rows, np.abs(errors)), counts), highest=largest)
    return {
        "rmse": Estimate(sqrt(squared.value), sqrt(squared.low), sqrt(squared.high)),
        "mae": absolute,
        "nmae": Estimate(*(bound / (span or 1) for bound in astuple(absolute))),
        "prediction_coverage": mean(linearised(np.bincount(rows, supported), counts)),
    }
