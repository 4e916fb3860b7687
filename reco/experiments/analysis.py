"""Click-through in two arms, with users as the unit: the delta method, by tea-tasting."""

from math import ceil, isnan, nan
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import ndtri

from reco.evaluation.estimates import CONFIDENCE, Number, linearised, mean, p_value

Verdict: TypeAlias = Literal["better", "worse", "inconclusive", "withheld"]
"""Of the treatment against the control. It is withheld when the arms' sizes look wrong."""

LIFT_WORTH_FINDING = 0.05
_POWER = 0.8
_SAMPLE_RATIO_ALARM = 0.001
# With fewer users who clicked, the normal approximation declares winners too often.
_FEWEST_CLICKERS = 20


class Arm(BaseModel):
    users: int
    impressions: int
    clicks: int
    value: Number
    """Clicks per impression."""


class Paired(BaseModel):
    """Both models shown to every user, which only a replay can do."""

    users: int
    difference: Number
    """The treatment's click-through less the control's."""
    interval: tuple[Number, Number]
    p_value: Number
    verdict: Verdict


class AbResult(BaseModel):
    method: Literal["replay"]
    control: str
    treatment: str
    arms: dict[str, Arm]
    lift: Number
    """The treatment's click-through over the control's, less one."""
    interval: tuple[Number, Number]
    p_value: Number
    srm_p_value: Number
    verdict: Verdict
    users_needed: int | None
    """Per arm, to find a 5% lift four times out of five."""
    paired: Paired | None = None


def compare_arms(method: Literal["replay"], arms: dict[str, pd.DataFrame]) -> AbResult:
    """`arms` holds the control, then the treatment: `clicks` and `impressions`, a row per user."""
    import tea_tasting
    from scipy.stats import binomtest

    (control_name, control), (treatment_name, treatment) = arms.items()
    users = pd.concat([control.assign(arm=0), treatment.assign(arm=1)])
    srm = binomtest(len(treatment), len(users)).pvalue if len(users) else nan
    lift = low = high = p = nan
    verdict: Verdict = "inconclusive"
    if min(len(control), len(treatment)) > 1 and users["clicks"].any():
        metric = tea_tasting.RatioOfMeans("clicks", "impressions", confidence_level=CONFIDENCE)
        result = metric.analyze(users.reset_index(drop=True), 0, 1, "arm")
        p = result.pvalue
        if control["clicks"].any() and treatment["clicks"].any():
            lift = result.rel_effect_size
            low, high = result.rel_effect_size_ci_lower, result.rel_effect_size_ci_upper
        if np.count_nonzero(users["clicks"]) >= _FEWEST_CLICKERS and not low <= 0 <= high:
            verdict = _verdict(result.effect_size, p)
    return AbResult(
        method=method,
        control=control_name,
        treatment=treatment_name,
        arms={name: _arm(frame) for name, frame in arms.items()},
        lift=lift,
        interval=(low, high),
        p_value=p,
        srm_p_value=srm,
        verdict="withheld" if srm < _SAMPLE_RATIO_ALARM else verdict,
        users_needed=_users_needed(control),
    )


def compare_paired(control: pd.DataFrame, treatment: pd.DataFrame) -> Paired | None:
    """The same users' rows under each model."""
    if not (control["impressions"].any() and treatment["impressions"].any()):
        return None
    differences = _rates(treatment) - _rates(control)
    estimate, p = mean(differences, lowest=-1.0), p_value(differences)
    enough = np.count_nonzero(control["clicks"] != treatment["clicks"]) >= _FEWEST_CLICKERS
    return Paired(
        users=len(differences),
        difference=estimate.value,
        interval=estimate.interval,
        p_value=p,
        verdict=_verdict(estimate.value, p) if enough else "inconclusive",
    )


def _verdict(difference: float, p: float) -> Verdict:
    if isnan(p) or p >= 1 - CONFIDENCE:
        return "inconclusive"
    return "better" if difference > 0 else "worse"


def _arm(users: pd.DataFrame) -> Arm:
    clicks, impressions = int(users["clicks"].sum()), int(users["impressions"].sum())
    value = clicks / impressions if impressions else nan
    return Arm(users=len(users), impressions=impressions, clicks=clicks, value=value)


def _rates(users: pd.DataFrame) -> np.ndarray:
    return linearised(users["clicks"].to_numpy(), users["impressions"].to_numpy())


def _users_needed(control: pd.DataFrame) -> int | None:
    if len(control) < 2 or not control["clicks"].any():
        return None
    rates = _rates(control)
    z = float(ndtri((1 + CONFIDENCE) / 2) + ndtri(_POWER))
    return ceil(2 * z**2 * float(rates.var(ddof=1) / (LIFT_WORTH_FINDING * rates.mean()) ** 2))
