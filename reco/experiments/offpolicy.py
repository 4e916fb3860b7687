"""What a policy that was never shown would have earned, from a log with propensities.

A reward is taken to depend on the item and its position, and not on the rest of the list.
"""

from math import nan, sqrt

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import stdtrit

from reco.arrays import Floats, Ints
from reco.errors import InputError
from reco.evaluation.estimates import CONFIDENCE, Number, linearised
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
    targets = known.get_indexer(pd.Index(log["target"])) if "target" in log else None
    chances = 1 / len(known) if targets is None else targets == items
    weights = chances / log["propensity"].to_numpy(float)
    expected, of_policy = _reward_model(users % _FOLDS, items, positions, rewards, targets)
    if targets is not None:  # A slot that the policy leaves empty earns nothing.
        of_policy[log["target"].isna().to_numpy()] = 0

    def by_user(values: Floats) -> Floats:
        return np.asarray(np.bincount(users, values))

    shown = by_user(np.ones(len(log)))
    # An empty slot is known to earn nothing, so it needs no support.
    covered = by_user(weights + (log["target"].isna().to_numpy() if "target" in log else 0))
    earned = by_user(weights * rewards)
    sides = {
        "logged": pd.DataFrame({"total": by_user(rewards), "per": shown}),
        policy: pd.DataFrame({"total": earned, "per": covered}),
    }
    mean_weight = _value(covered, shown)
    never_shown = 0.0 if targets is None else float(((targets < 0) & log["target"].notna()).mean())
    result = OffPolicyResult(
        **dict(compare_teams("offpolicy", sides))
        | {"users_needed": None, "metric": "reward per impression"},
        ips=_value(earned, shown),
        snips=_value(earned, covered),
        dr=_value(by_user(of_policy + weights * (rewards - expected)), shown),
        ess=_effective(weights),
        mean_weight=mean_weight,
        largest_weight=float(weights.max()),
        unsupported=max(never_shown, 1 - mean_weight.interval[1]),
    )
    # Also the expected count, as a log whose heavy weights met no reward only looks steady.
    earners = min(
        _effective(earned), result.ess * (weights @ (rewards != 0)) / (weights.sum() or 1)
    )
    if doubt := _doubt(result, earners):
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
    value, error = (
        float(values.mean()),
        float(values.std(ddof=1) / sqrt(len(values))) if len(values) > 1 else nan,
    )
    reach = error * float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * np.array([-1, 1])
    # A few large weights skew an estimate, which the scale of its logarithm evens out.
    low, high = value * np.exp(reach / value) if value > error else value + reach
    return Value(value=value, interval=(low, high))


def _reward_model(
    folds: Ints, items: Ints, positions: Ints, rewards: Floats, targets: "Ints | None"
) -> tuple[Floats, Floats]:
    """A position's rate times an item's factor, for the logged item and for the policy's.

    Each user's come from the other folds' users.
    """
    expected, of_policy = np.zeros((2, len(items)))
    for fold in range(_FOLDS):
        ours, theirs = folds == fold, folds != fold
        seen = positions[theirs], items[theirs]
        width, usual = positions.max() + 1, rewards[theirs].mean() if theirs.any() else 0.0
        rates = (np.bincount(seen[0], rewards[theirs], width) + usual) / (
            np.bincount(seen[0], minlength=width) + 1
        )
        prior = _IMAGINED_REWARDS * max(np.abs(rewards).max(), 1e-9)
        # The last factor is that of an item which the log lacks.
        factors = (np.bincount(seen[1], rewards[theirs], items.max() + 2) + prior) / (
            np.bincount(seen[1], np.abs(rates[seen[0]]), items.max() + 2) + prior
        )
        expected[ours] = rates[positions[ours]] * factors[items[ours]]
        chosen = factors[:-1].mean() if targets is None else factors[targets[ours]]
        of_policy[ours] = rates[positions[ours]] * chosen
    return expected, of_policy
