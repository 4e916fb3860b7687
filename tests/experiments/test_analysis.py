import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from statsmodels.stats.weightstats import ttest_ind

from reco.experiments.analysis import compare_arms
from reco.experiments.assignment import assign
from reco.experiments.comparison import Look, paired
from support import EFFORT, assert_rate

WINS = ("better", "worse")


def uneven_users(rng, users, *lifts, spread=1.0):
    """Each arm's clicks for the same users, who differ widely in activity and eagerness."""
    impressions = 10 * np.ceil(rng.lognormal(0.5, spread, users)).astype(int)
    rates = rng.beta(1, 19, users)
    return [
        pd.DataFrame(
            {
                "total": rng.binomial(impressions, np.minimum(rates * (1 + lift), 1)),
                "per": impressions,
            }
        )
        for lift in (0, *lifts)
    ]


def split(rng, arms, shares=None):
    chosen = rng.choice(len(arms), len(arms[0]), p=shares)
    return {str(n): arm[chosen == n] for n, arm in enumerate(arms)}


def any_win(result):
    return any(one.verdict in WINS for one in result.comparisons.values())


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("users", "spread", "shares"),
    [
        (30, 1, [0.5, 0.5]),
        (600, 1, [0.5, 0.5]),
        (4000, 2, [0.5, 0.5]),
        (4000, 1, [0.9, 0.1]),
        (4000, 1, [0.25] * 4),
    ],
)
def test_with_no_true_difference_a_winner_is_declared_one_time_in_twenty(users, spread, shares):
    rng, apart, together = np.random.default_rng(0), [], []
    for _ in range(400 * EFFORT):
        arms = uneven_users(rng, users, *[0] * (len(shares) - 1), spread=spread)
        apart.append(any_win(compare_arms("live", split(rng, arms, shares), shares)))
        together.append(paired(*arms[:2], Look()).verdict in WINS)
    assert_rate(f"False wins, {users} users of spread {spread} in {shares}", apart, high=0.05)
    assert_rate("The same, paired", together, high=0.05)


@pytest.mark.simulation
@pytest.mark.parametrize("returning", [False, True])
def test_twenty_looks_at_a_sequence_find_no_more_false_wins(returning):
    rng, users, wins, wins_of_fixed_looks = np.random.default_rng(0), 4000, [], []
    for _ in range(40 * EFFORT):
        activity, rates, arm = (
            rng.lognormal(-1, 1.5, users),
            rng.beta(1, 19, users),
            rng.random(users) < 0.5,
        )
        table, verdicts = pd.DataFrame({"total": np.zeros(users), "per": 0}), []
        for look in range(20):
            here = returning or 5 * (np.arange(users) % 20 == look)
            shown = 10 * rng.poisson(activity * here)
            table += np.column_stack([rng.binomial(shown, rates), shown])
            arms = {str(n): table[(arm == n) & (table["per"] > 0)] for n in (0, 1)}
            fixed = any_win(compare_arms("live", arms))
            # A sequence can win only where one look does, as the next test shows.
            verdicts.append([fixed and any_win(compare_arms("live", arms, None, 2000)), fixed])
        wins.append(any(v[0] for v in verdicts))
        wins_of_fixed_looks.append(any(v[1] for v in verdicts))
    who = "the same users return" if returning else "new users come"
    assert_rate(f"False wins in twenty looks, where {who}", wins, high=0.05)
    assert_rate(
        "The same at a fixed threshold", wins_of_fixed_looks, low=0.05 if returning else 0.15
    )


@pytest.mark.parametrize("users", [200, 1000, 4000])
@pytest.mark.parametrize("lift", [0, 0.2, 0.5])
def test_a_sequence_asks_for_more_evidence_than_one_look(users, lift):
    rng = np.random.default_rng(0)
    arms = split(rng, uneven_users(rng, users, lift))
    once, sequence = (compare_arms("live", arms, None, horizon) for horizon in (None, 2000))
    assert sequence.p_value > once.p_value
    assert sequence.interval[0] < once.interval[0] < once.interval[1] < sequence.interval[1]


@pytest.mark.simulation
@pytest.mark.parametrize("horizon", [None, 10_000])
def test_intervals_cover_and_power_is_as_predicted(horizon):
    rng, lift = np.random.default_rng(0), 0.15
    pilot = split(rng, uneven_users(rng, 400_000, 0))
    users = 2 * compare_arms("live", pilot, None, horizon, lift).users_needed
    results = [
        compare_arms("live", split(rng, uneven_users(rng, users, lift)), None, horizon)
        for _ in range(150 * EFFORT)
    ]
    name = f"{users:,} users, {'a sequence' if horizon else 'one look'}"
    covered = [low < lift < high for low, high in (result.interval for result in results)]
    assert_rate(f"Coverage, {name}", covered, 0.95, 1 if horizon else 0.95)
    assert_rate(
        "Power, where 80% was predicted", [r.verdict == "better" for r in results], 0.75, 0.85
    )


@pytest.mark.simulation
def test_cuped_narrows_the_interval_and_still_covers():
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(150 * EFFORT):
        earlier, *arms = uneven_users(rng, 3000, 0, 0.1)
        plain = split(rng, arms)
        known = {
            n: arm.assign(covariate=earlier["total"] - 0.05 * earlier["per"])
            for n, arm in plain.items()
        }
        (low, high), without = (compare_arms("live", one).interval for one in (known, plain))
        covered.append(low < 0.1 < high)
        widths.append((high - low) / np.ptp(without))
    assert_rate(f"Coverage with CUPED, at {np.mean(widths):.0%} of the width", covered, 0.95, 0.95)
    assert np.mean(widths) < 0.7


@pytest.mark.simulation
def test_a_small_arm_that_misses_a_long_tail_of_revenue_does_not_lose_for_it():
    rng, wins, shares = np.random.default_rng(0), [], [0.9, 0.1]
    for _ in range(400 * EFFORT):
        users = pd.DataFrame(
            {"total": rng.lognormal(3, 1.5, 10_000) * (rng.random(10_000) < 0.02), "per": 1}
        )
        wins.append(any_win(compare_arms("live", split(rng, [users] * 2, shares), shares)))
    assert_rate("False wins in revenue, with 2% buyers and a tenth treated", wins, high=0.05)


def test_the_p_value_is_the_delta_methods_over_users_and_for_means_welchs():
    arms = uneven_users(np.random.default_rng(1), 5000, 0.05)

    def ratio_and_variance(arm):
        y, n = arm["total"], arm["per"]
        r = y.sum() / n.sum()
        return r, (y.var() - 2 * r * y.cov(n) + r**2 * n.var()) / (len(n) * n.mean() ** 2)

    (first, first_variance), (second, second_variance) = map(ratio_and_variance, arms)
    result = compare_arms("replay", dict(zip("ab", arms, strict=True)))
    assert result.lift == pytest.approx(second / first - 1)
    z = (second - first) / np.sqrt(first_variance + second_variance)
    assert result.p_value == pytest.approx(2 * norm.sf(abs(z)), rel=0.1)
    means = compare_arms(
        "live", {name: arm.assign(per=1) for name, arm in zip("ab", arms, strict=True)}
    )
    assert means.p_value == pytest.approx(
        ttest_ind(*(arm["total"] for arm in arms), usevar="unequal")[1], rel=1e-4
    )


def test_of_several_arms_the_best_leads_and_harm_is_named():
    rng = np.random.default_rng(0)
    result = compare_arms("live", split(rng, uneven_users(rng, 40_000, -0.3, 0.5, 0.25)))
    assert [one.verdict for one in result.comparisons.values()] == ["worse", "better", "better"]
    assert (result.treatment, result.lift) == ("2", result.comparisons["2"].lift)


def test_arms_of_unplanned_sizes_withhold_the_verdict():
    control, treatment = uneven_users(np.random.default_rng(0), 4000, 1)
    arms = {"a": control, "b": treatment[:3500]}
    assert compare_arms("live", arms).verdict == "withheld"
    assert compare_arms("live", arms, [8, 7]).verdict == "better"


def test_users_needed_for_a_five_percent_lift_on_a_five_percent_rate():
    arm = pd.DataFrame({"total": [1] * 500 + [0] * 9500, "per": 1})
    assert compare_arms("replay", {"a": arm, "b": arm}).users_needed == pytest.approx(
        119_000, rel=0.01
    )


@pytest.mark.parametrize(
    "totals", [[], [1], [0, 0, 0], [1, 1, 1], [-1, 1], [-9999, 10_000], [-3, -1], [1] * 50]
)
@pytest.mark.parametrize("horizon", [None, 100])
def test_next_to_no_data_is_inconclusive(totals, horizon):
    arm = pd.DataFrame({"total": totals, "per": 10}, dtype=int)
    for control in (arm, arm.assign(total=0))[: 1 + (len(arm) < 20)]:
        assert (
            compare_arms("live", {"a": control, "b": arm}, None, horizon).verdict == "inconclusive"
        )


def test_assignment_is_fixed_balanced_and_independent_between_salts():
    users = [str(n) for n in range(20_000)]
    first, second = assign(users, "one"), assign(users, "two")
    assert first[:12].tolist() == [1, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1, 1]
    assert first.mean() == pytest.approx(0.5, abs=0.01)
    assert (first == second).mean() == pytest.approx(0.5, abs=0.01)
    assert assign(users, "one", (9, 1)).mean() == pytest.approx(0.1, abs=0.01)
