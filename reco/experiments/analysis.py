"""An experiment's result: its arms, each treatment against the control, and what to do next."""

from collections.abc import Mapping, Sequence
from math import ceil, isnan, nan
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from scipy.special import chdtrc, ndtri

from reco.arrays import Floats, Ints
from reco.evaluation.estimates import Number
from reco.experiments.comparison import Comparison, Look, independent, paired_with_variance, rates

Method: TypeAlias = Literal["replay", "simulation", "offpolicy", "live"]
Arms: TypeAlias = Mapping[str, pd.DataFrame]
"""The control first. A row is a user's `total` and `per`, and perhaps a `covariate`."""

LIFT_WORTH_FINDING = 0.05
_POWER = 0.8
_SAMPLE_RATIO_ALARM = 0.001


class Arm(BaseModel):
    users: int
    total: float
    per: float
    """What the total is divided by, such as impressions or users."""
    value: Number

    @classmethod
    def of(cls, users: pd.DataFrame) -> "Arm":
        total, per = float(users["total"].sum()), float(users["per"].sum())
        return cls(users=len(users), total=total, per=per, value=total / per if per else nan)


class AbResult(Comparison):
    """Its own lift and verdict are those of the leading treatment."""

    method: Method
    metric: str = "click-through"
    control: str
    treatment: str
    arms: dict[str, Arm]
    comparisons: dict[str, Comparison] = Field(default_factory=dict)
    """Of each treatment."""
    srm_p_value: Number = nan
    sequential: bool = False
    interleaved: bool = False
    users_needed: int | None = None
    """In an average arm, to find a lift of `worth_finding` four times out of five."""
    worth_finding: float = LIFT_WORTH_FINDING
    days_needed: int | None = None
    """From now, at the rate at which users have come."""
    paired: Comparison | None = None
    """With both models shown to every user, which only a replay can do."""
    other_metrics: dict[str, Comparison] = Field(default_factory=dict)
    """Of the leading treatment. They inform, and decide nothing."""
    users_in_several_arms: int = 0
    notes: list[str] = Field(default_factory=list)


def compare_arms(
    method: Method,
    arms: Arms,
    shares: Sequence[float] | None = None,
    horizon: int | None = None,
    worth_finding: float = LIFT_WORTH_FINDING,
) -> AbResult:
    """`shares` are the planned ones. With a `horizon`, the result may be looked at any time."""
    (control_name, control), *treatments = arms.items()
    look = Look(len(treatments), horizon)
    shares = shares or [1.0] * len(arms)
    planned = np.array(shares) / sum(shares)
    srm = _sample_ratio_p(np.array([len(users) for users in arms.values()]), planned)
    comparisons = {name: independent(control, users, look) for name, users in treatments}
    if srm < _SAMPLE_RATIO_ALARM:
        for comparison in comparisons.values():
            comparison.verdict = "withheld"
    leader = max(comparisons, key=lambda name: _standing(comparisons[name]))
    # Of the control and the leader, as multiples of an average arm.
    sizes = planned[[0, list(arms).index(leader)]] * len(arms)
    variance = _relative_variance(control) * float((1 / sizes).sum())
    return AbResult(
        **dict(comparisons[leader]),
        method=method,
        control=control_name,
        treatment=leader,
        arms={name: Arm.of(users) for name, users in arms.items()},
        comparisons=comparisons,
        srm_p_value=srm,
        sequential=horizon is not None,
        users_needed=_users_needed(variance / worth_finding**2, look, float(sizes.sum())),
        worth_finding=worth_finding,
    )


def compare_teams(
    method: Method,
    teams: Arms,
    horizon: int | None = None,
    worth_finding: float = LIFT_WORTH_FINDING,
) -> AbResult:
    """Two sides that every user met, as in interleaving. Both have the same users' rows."""
    (control_name, control), (name, treatment) = teams.items()
    look = Look(1, horizon)
    comparison, variance = paired_with_variance(control, treatment, look)
    return AbResult(
        **dict(comparison),
        method=method,
        control=control_name,
        treatment=name,
        arms={name: Arm.of(users) for name, users in teams.items()},
        comparisons={name: comparison},
        sequential=horizon is not None,
        users_needed=_users_needed(variance / worth_finding**2, look, 1),
        worth_finding=worth_finding,
    )


def _standing(comparison: Comparison) -> tuple[bool, bool, float]:
    difference = -np.inf if isnan(comparison.difference) else comparison.difference
    return comparison.verdict == "better", comparison.verdict != "worse", difference


def _sample_ratio_p(counts: Ints, shares: Floats) -> float:
    expected = counts.sum() * shares
    if expected.min() < 5:  # Too few for Pearson's test.
        return nan
    return float(chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum()))


def _relative_variance(control: pd.DataFrame) -> float:
    """Of one user's part in the value, less what the covariate explains."""
    if len(control) < 2 or not control["total"].sum() or not control["per"].any():
        return nan
    values, explained = rates(control), 0.0
    if "covariate" in control and control["covariate"].nunique() > 1 and np.ptp(values):
        explained = np.corrcoef(values, control["covariate"])[0, 1] ** 2
    return float(values.var(ddof=1) * (1 - explained) / values.mean() ** 2)


def _users_needed(noise: float, look: Look, arms: float) -> int | None:
    if not noise > 0:
        return None
    users = float(look.horizon or 1)
    for _ in range(10):  # A sequence's critical value depends on the answer.
        users = noise * (look.critical(arms * users) + float(ndtri(_POWER))) ** 2
    return ceil(users)
