import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from reco.experiments.analysis import compare_arms, compare_paired
from reco.experiments.assignment import assign
from support import EFFORT


def uneven_users(rng, users, lift=0.0):
    """Both arms' clicks for users who differ widely in activity and in readiness to click."""
    impressions = 10 * np.ceil(rng.lognormal(0.5, 1, users)).astype(int)
    rates = rng.beta(1, 19, users)
    return [
        pd.DataFrame(
            {
                "clicks": rng.binomial(impressions, np.minimum(rates * factor, 1)),
                "impressions": impressions,
            }
        )
        for factor in (1, 1 + lift)
    ]


def experiment(rng, users, lift=0.0):
    control, treatment = uneven_users(rng, users, lift)
    treated = rng.random(users) < 0.5
    arms = {"a": control[~treated], "b": treatment[treated]}
    return compare_arms("replay", arms), compare_paired(control, treatment)


@pytest.mark.parametrize("users", [30, 600])
def test_with_no_true_difference_a_winner_is_declared_one_time_in_twenty(users):
    rng, trials = np.random.default_rng(0), 1000 * EFFORT
    results = [experiment(rng, users) for _ in range(trials)]
    limit = 0.05 + 2 * np.sqrt(0.05 * 0.95 / trials)  # The simulation's own sampling error.
    for verdicts in zip(*((arms.verdict, paired.verdict) for arms, paired in results), strict=True):
        rate = np.isin(verdicts, ["better", "worse"]).mean()
        print(f"{users} users: {rate:.2%} false wins in {trials} trials")
        assert rate <= limit


def test_a_planted_gain_is_found_and_covered():
    rng = np.random.default_rng(0)
    results = [experiment(rng, 4000, lift=0.3) for _ in range(100)]
    assert np.mean([arms.verdict == "better" for arms, _ in results]) >= 0.9
    assert np.mean([arms.interval[0] < 0.3 < arms.interval[1] for arms, _ in results]) >= 0.9
    assert all(paired.verdict == "better" for _, paired in results)
    assert experiment(rng, 4000, lift=-0.4)[0].verdict == "worse"


def test_the_p_value_is_the_delta_methods_over_users():
    arms = uneven_users(np.random.default_rng(1), 5000, lift=0.05)

    def ratio_and_variance(arm):
        y, n = arm["clicks"], arm["impressions"]
        r = y.sum() / n.sum()
        return r, (y.var() - 2 * r * y.cov(n) + r**2 * n.var()) / (len(n) * n.mean() ** 2)

    (first, first_variance), (second, second_variance) = map(ratio_and_variance, arms)
    result = compare_arms("replay", dict(zip("ab", arms, strict=True)))
    assert result.lift == pytest.approx(second / first - 1)
    z = (second - first) / np.sqrt(first_variance + second_variance)
    assert result.p_value == pytest.approx(2 * norm.sf(abs(z)), rel=1e-2)


def test_unequal_arms_withhold_the_verdict():
    control, treatment = uneven_users(np.random.default_rng(0), 4000, lift=1)
    result = compare_arms("replay", {"a": control, "b": treatment[:3500]})
    assert result.srm_p_value < 0.001
    assert result.verdict == "withheld"


def test_users_needed_for_a_five_percent_lift_on_a_five_percent_rate():
    arm = pd.DataFrame({"clicks": [1] * 500 + [0] * 9500, "impressions": 1})
    assert compare_arms("replay", {"a": arm, "b": arm}).users_needed == pytest.approx(
        119_000, rel=0.01
    )


@pytest.mark.parametrize("clicks", [[], [1], [0, 0, 0], [1, 1, 1]])
def test_next_to_no_data_is_inconclusive(clicks):
    arm = pd.DataFrame({"clicks": clicks, "impressions": 10}, dtype=int)
    for control in (arm, arm.assign(clicks=0)):
        assert compare_arms("replay", {"a": control, "b": arm}).verdict == "inconclusive"


def test_assignment_is_fixed_balanced_and_independent_between_salts():
    users = [str(n) for n in range(20_000)]
    first, second = assign(users, "one"), assign(users, "two")
    assert first[:12].tolist() == [1, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1]
    assert first.mean() == pytest.approx(0.5, abs=0.01)
    assert (first == second).mean() == pytest.approx(0.5, abs=0.01)
    assert assign(users, "one", (9, 1)).mean() == pytest.approx(0.1, abs=0.01)
