"""One treatment against the control, with users as the unit. Every method ends here."""

from dataclasses import dataclass
from functools import partial
from math import exp, inf, isfinite, log, nan, sqrt
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import ndtri

from reco.arrays import Floats
from reco.evaluation.estimates import CONFIDENCE, Number, linearised, margin, p_value

Verdict: TypeAlias = Literal["better", "worse", "inconclusive", "withheld"]
"""Of the treatment, where more is better. It is withheld when the data cannot be trusted."""

# With fewer users who did anything, the normal approximation declares winners too often.
FEWEST_ACTIVE = 20


class Comparison(BaseModel):
    lift: Number = nan
    """The treatment's value over the control's, less one."""
    interval: tuple[Number, Number] = (nan, nan)
    difference: Number = nan
    p_value: Number = nan
    verdict: Verdict = "inconclusive"


class _Fixed(NamedTuple):
    """What a test for one look found."""

    difference: float
    p_value: float
    ratio: float
    log_margin: float


@dataclass(frozen=True)
class Look:
    """How results are looked at, which decides how much evidence it takes."""

    treatments: int = 1
    """They share the 5% (Bonferroni)."""
    horizon: int | None = None
    """For a confidence sequence, valid at all looks at once: the users at which it is tightest."""

    @property
    def alpha(self) -> float:
        return (1 - CONFIDENCE) / self.treatments

    def critical(self, users: float) -> float:
        """In standard errors. The sequence is the normal mixture of Waudby-Smith et al. (2024)."""
        if self.horizon is None:
            return float(ndtri(1 - self.alpha / 2))
        precision = self._precision(users)
        return sqrt(precision / (precision - 1) * log(precision / self.alpha**2))

    def judged(self, fixed: _Fixed, users: int, enough: bool) -> Comparison:
        p, log_margin = fixed.p_value, fixed.log_margin
        if self.horizon is not None:
            z, precision = -float(ndtri(p / 2)), self._precision(users)
            p = sqrt(precision) * exp(-z * z * (precision - 1) / (2 * precision))
            log_margin *= self.critical(users) / float(ndtri(1 - self.alpha / 2))
        with np.errstate(over="ignore"):
            low, high = (fixed.ratio * np.exp([-log_margin, log_margin]) - 1).tolist()
        verdict: Verdict = "inconclusive"
        if enough and p < self.alpha and not low <= 0 <= high:
            verdict = "better" if fixed.difference > 0 else "worse"
        return Comparison(
            lift=fixed.ratio - 1,
            interval=(low, high),
            difference=fixed.difference,
            p_value=min(p * self.treatments, 1),
            verdict=verdict,
        )

    def _precision(self, users: float) -> float:
        """Of the mixture after so many users, as a multiple of that before any."""
        odds = -2 * log(self.alpha)
        return 1 + max(users, 1) * (odds + log(odds + 1)) / (self.horizon or inf)


def independent(control: pd.DataFrame, treatment: pd.DataFrame, look: Look) -> Comparison:
    """By the delta method and CUPED, from tea-tasting.

    A row is a user's `total` and `per`, and perhaps a `covariate` from before the test.
    """
    import tea_tasting

    smaller, users = min(len(control), len(treatment)), len(control) + len(treatment)
    active = np.count_nonzero(control["total"]) + np.count_nonzero(treatment["total"])
    if smaller < 2 or not (active and control["per"].any() and treatment["per"].any()):
        return Comparison()
    earlier = np.append(control.get("covariate", 0), treatment.get("covariate", 0))
    covariate = "covariate" if np.ptp(earlier) else None
    moments = {0: _moments(control), 1: _moments(treatment)}
    metric = partial(
        tea_tasting.RatioOfMeans, "total", "per", covariate, confidence_level=1 - look.alpha
    )
    try:
        # A small arm that has missed a long tail has too low a variance as well as too low a mean.
        # So the pooled variance counts too, where it is the more cautious.
        with np.errstate(all="ignore"):
            both = [metric(equal_var=pooled).analyze(moments, 0, 1) for pooled in (False, True)]
    except OverflowError:  # A value so near zero has no lift, and a shift changes no difference.
        arms = control, treatment
        shift = max(arm["total"].abs().max() / arm["per"].mean() for arm in arms)
        control, treatment = (arm.assign(total=arm["total"] + shift * arm["per"]) for arm in arms)
        comparison = independent(control, treatment, look)
        return comparison.model_copy(update={"lift": nan, "interval": (nan, nan)})
    found, ratio, log_margin = both[0], nan, nan
    if min(found.control, found.treatment, control["total"].sum(), treatment["total"].sum()) > 0:
        ratio = float(found.rel_effect_size) + 1
        log_margin = log((max(float(one.rel_effect_size_ci_upper) for one in both) + 1) / ratio)
    p = max(float(one.pvalue) if isfinite(one.pvalue) else 1.0 for one in both)
    fixed = _Fixed(float(found.effect_size), p, ratio, log_margin)
    # As many as the smaller arm would have by chance, since its own count is the result.
    expected_active = active * smaller / users
    return look.judged(fixed, users, bool(2 * expected_active >= 0.9 * FEWEST_ACTIVE))


def _moments(users: pd.DataFrame) -> Any:
    """For tea-tasting, with the spread of `rates`."""
    from tea_tasting.aggr import Aggregates

    values, names = users.to_numpy(float).T, list(users.columns)
    plain = linearised(users["total"].to_numpy(), users["per"].to_numpy()).var()
    covariances = (np.cov(values) * (rates(users).var() / plain if plain else 1)).tolist()
    pairs = {(a, b): covariances[i][j] for i, a in enumerate(names) for j, b in enumerate(names)}
    means = dict(zip(names, values.mean(axis=1).tolist(), strict=True))
    return Aggregates(len(users), means, {name: pairs[name, name] for name in names}, pairs)


def paired(control: pd.DataFrame, treatment: pd.DataFrame, look: Look) -> Comparison:
    """The same users' rows under each."""
    return paired_with_variance(control, treatment, look)[0]


def paired_with_variance(
    control: pd.DataFrame, treatment: pd.DataFrame, look: Look
) -> tuple[Comparison, float]:
    """As `paired`, with the variance of one user's part in the lift."""
    if len(control) < 2 or not (control["per"].any() and treatment["per"].any()):
        return Comparison(), nan
    first, second = rates(control), rates(treatment)
    ratio = log_margin = variance = nan
    if control["total"].sum() > 0 and treatment["total"].sum() > 0:
        ratio = float(second.mean() / first.mean())
        parts = second / second.mean() - first / first.mean()
        log_margin, variance = margin(parts, look.alpha / 2), float(parts.var(ddof=1))
    fixed = _Fixed(float((second - first).mean()), p_value(second - first), ratio, log_margin)
    differing = np.count_nonzero(control["total"].to_numpy() != treatment["total"].to_numpy())
    return look.judged(fixed, len(first), bool(differing >= FEWEST_ACTIVE)), variance


def rates(users: pd.DataFrame) -> Floats:
    """Per-user values whose mean is the ratio, and whose spread gives its error.

    A busy user draws the ratio towards their own, so each deviation is measured from the others'
    ratio, as a jackknife does.
    """
    per = users["per"].to_numpy()
    plain = linearised(users["total"].to_numpy(), per)
    others = np.maximum(1 - per / per.sum(), 1e-9) / (1 - 1 / max(len(per), 2))
    deviations = (plain - plain.mean()) / others
    return np.asarray(plain.mean() + deviations - deviations.mean())
