"""What a policy that was never shown would have earned, from a log with propensities.

A reward is taken to depend on the item and its position, and not on the rest of the list.
"""

from math import nan

import numpy as np
import pandas as pd
from pydantic import BaseModel

from reco.arrays import Floats, Ints
from reco.errors import InputError
from reco.evaluation.estimates import Number, linearised, margin, standard_error
from reco.experiments.analysis import AbResult, compare_teams
from reco.experiments.comparison import FEWEST_ACTIVE

MOST_UNSUPPORTED = 0.05
FEWEST_EFFECTIVE = 200

_FOLDS = 5
_IMAGINED_REWARDS = 5
"""An item's rate starts from the usual one, which counts as this many rewards."""


class Value(BaseModel):
    value: Number
    interval: tuple[Number, Number]


class OffPolicyResult(AbResult):
    """The lift and the verdict are those of SNIPS against what the log itself earned."""

    ips: Value
    snips: Value
    dr: Value
    ess: float
    """The weighted log is worth this many plain impressions."""
    mean_weight: Value
    """Near one if the propensities are right and the log could show all that the policy would."""
    largest_weight: float
    unsupported: float
    """The share of the policy's slots that the log could never show, at the least."""


def estimate(log: pd.DataFrame, policy: str) -> OffPolicyResult:
    """A row is an impression: `user`, `item`, `position`, `reward` and `propensity`.

    With a column `target`, the policy shows that item there. Without, any of the log's alike.
    """
    if not len(log):
        raise InputError("The log holds no impression to estimate from.")
    users, positions = (pd.factorize(log[name], sort=True)[0] for name in ("user", "position"))
    items, known = pd.factorize(log["item"])
    rewards = log["reward"].to_numpy(float)
    targets, chances = None, np.full(len(log), 1 / len(known))
    empty, never_shown = np.zeros(len(log), np.bool_), 0.0
    if "target" in log:
        targets = known.get_indexer(pd.Index(log["target"]))
        chances, empty = targets == items, log["target"].isna().to_numpy()
        never_shown = float(((targets < 0) & ~empty).mean())
    weights = chances / log["propensity"].to_numpy(float)
    expected, of_policy = _reward_model(users % _FOLDS, items, positions, rewards, targets)
    of_policy[empty] = 0  # A slot that the policy leaves empty earns nothing.

    def by_user(values: Floats) -> Floats:
        return np.asarray(np.bincount(users, values))

    shown = by_user(np.ones(len(log)))
    # An empty slot is known to earn nothing, so it needs no support.
    covered = by_user(weights + empty)
    earned = by_user(weights * rewards)
    sides = {
        "logged": pd.DataFrame({"total": by_user(rewards), "per": shown}),
        policy: pd.DataFrame({"total": earned, "per": covered}),
    }
    mean_weight = _value(covered, shown)
    compared = compare_teams("offpolicy", sides)
    result = OffPolicyResult(
        **dict(compared) | {"users_needed": None, "metric": "reward per impression"},
        ips=_value(earned, shown),
        snips=_value(earned, covered),
        dr=_value(by_user(of_policy + weights * (rewards - expected)), shown),
        ess=_effective(weights),
        mean_weight=mean_weight,
        largest_weight=float(weights.max()),
        unsupported=max(never_shown, 1 - mean_weight.interval[1]),
    )
    # Also the expected count, as a log whose heavy weights met no reward only looks steady.
    expected_earners = result.ess * (weights @ (rewards != 0)) / (weights.sum() or 1)
    if doubt := _doubt(result, min(_effective(earned), expected_earners)):
        result.verdict = result.comparisons[policy].verdict = "withheld"
        result.notes.append(doubt)
    return result


def _doubt(result: OffPolicyResult, earners: float) -> str | None:
    if result.unsupported > MOST_UNSUPPORTED:
        return (
            f"The log could never show {result.unsupported:.0%} or more of what this policy would. "
            "Raise `exploration` or `exploration_depth`, or run a live test."
        )
    if result.mean_weight.interval[0] > 1 + MOST_UNSUPPORTED:
        return "The weights average well over one, so the log's propensities look too small."
    if result.ess < FEWEST_EFFECTIVE or earners < FEWEST_ACTIVE:
        return (
            f"The weighted log is worth only {result.ess:,.0f} impressions and {earners:,.0f} "
            "users who clicked, so even the intervals are unsure. Collect or explore more."
        )
    return None


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def _value(sums: Floats, counts: Floats) -> Value:
    if not counts.any():
        return Value(value=nan, interval=(nan, nan))
    values = linearised(sums, counts)
    value, reach = float(values.mean()), margin(values) * np.array([-1, 1])
    # A few large weights skew an estimate, which the scale of its logarithm evens out.
    low, high = value * np.exp(reach / value) if value > standard_error(values) else value + reach
    return Value(value=value, interval=(low, high))


def _reward_model(
    folds: Ints, items: Ints, positions: Ints, rewards: Floats, targets: "Ints | None"
) -> tuple[Floats, Floats]:
    """A position's rate times an item's factor, for the logged item and for the policy's.

    Each user's come from the other folds' users.
    """
    expected, of_policy = np.zeros((2, len(items)))
    position_count = positions.max() + 1
    item_count = items.max() + 2  # The last stands for any item that the log lacks.
    prior = _IMAGINED_REWARDS * max(np.abs(rewards).max(), 1e-9)
    for fold in range(_FOLDS):
        ours, theirs = folds == fold, folds != fold
        at, shown, earned = positions[theirs], items[theirs], rewards[theirs]
        usual = earned.mean() if theirs.any() else 0.0
        impressions = np.bincount(at, minlength=position_count)
        rates = (np.bincount(at, earned, position_count) + usual) / (impressions + 1)
        due = np.bincount(shown, np.abs(rates[at]), item_count)
        factors = (np.bincount(shown, earned, item_count) + prior) / (due + prior)
        expected[ours] = rates[positions[ours]] * factors[items[ours]]
        chosen = factors[:-1].mean() if targets is None else factors[targets[ours]]
        of_policy[ours] = rates[positions[ours]] * chosen
    return expected, of_policy
