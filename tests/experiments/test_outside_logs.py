import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportions_ztest

import reco
from commands import command, document
from reco.data.reading.settings import Source
from reco.experiments.offpolicy import estimate
from reco.experiments.outside_logs import analyse_log, read_bandit_log
from support import EFFORT, assert_rate


def analysed(source, control=None, shares=None, **columns):
    return analyse_log(Source(source=source, columns=columns), control, shares or {}, None)


def impressions(users=400):
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(users), rng.integers(1, 30, users))
    clicks = rng.random(len(rows)) < np.where(rows % 2, 0.2, 0.1)
    return pd.DataFrame(
        {"user": rows, "variant": np.where(rows % 2, "B new", "old"), "clicked": clicks, "shown": 1}
    )


@pytest.mark.parametrize(
    ("metric", "kept", "p"),
    [("retention_1", [20_034, 20_119], 0.074), ("retention_7", [8502, 8279], 0.0016)],
)
def test_cookie_cats(real_data, tmp_path, metric, kept, p):
    options = "--user", "userid", "--arm", "version", "--metric", metric
    result = document(
        "ab", "analyze", real_data / "cookie-cats/cookie_cats.csv.gz", *options, cwd=tmp_path
    )
    assert [(arm["total"], arm["users"]) for arm in result["arms"].values()] == list(
        zip(kept, [44_700, 45_489], strict=True)
    )
    assert float(f"{result['p_value']:.2g}") == p
    assert result["p_value"] == pytest.approx(
        proportions_ztest(kept, [44_700, 45_489])[1], rel=0.01
    )
    assert round(result["srm_p_value"], 4) == 0.0086
    assert result["verdict"] == ("worse" if p < 0.05 else "inconclusive")
    assert not list(tmp_path.iterdir())


def test_open_bandit(real_data, tmp_path):
    arguments = "ab", "offpolicy", real_data / "open-bandit/bts-men.csv.gz", "--policy", "uniform"
    result = document(*arguments, cwd=tmp_path)
    assert [round(result[name]["value"], 7) for name in ("ips", "snips")] == [0.0030086, 0.0031894]
    assert (result["method"], round(result["ess"], 1)) == ("offpolicy", 655.7)
    observed = read_bandit_log(Source(source=real_data / "open-bandit/random-men.csv.gz"))[0][
        "reward"
    ].mean()
    assert all(
        result[name]["interval"][0] < observed < result[name]["interval"][1]
        for name in ("ips", "snips", "dr")
    )
    assert "SNIPS: 0.003189" in command(*arguments, cwd=tmp_path).stdout


def test_rows_add_up_by_user_and_users_in_two_arms_are_left_out(tmp_path):
    log = impressions()
    summed = log.groupby(["user", "variant"], as_index=False).sum()
    expected = analysed(summed[summed["user"] > 2], metric="clicked", per="shown")
    strays = pd.DataFrame(
        {
            "user": [0, 1, 2, None],
            "variant": ["b NEW.", "old", "**old**", "old"],
            "clicked": True,
            "shown": 1,
        }
    )
    pd.concat([log, strays]).to_csv(
        path := tmp_path / "log.csv", sep=";", encoding="utf-8-sig", index=False
    )
    result = analysed(path, metric="clicked", per="shown")
    assert (result.control, result.verdict, result.users_in_several_arms) == ("old", "better", 3)
    assert (result.arms, result.p_value) == (expected.arms, pytest.approx(expected.p_value))
    assert result.notes == ["Rows left out (no user: 1)."]
    assert analysed(log, "b new", metric="clicked", per="shown").verdict == "worse"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "clickd"}, "Did you mean 'clicked'"),
        ({"metric": "clicked", "arm": "shown"}, "holds 1 different"),
        ({"metric": "variant", "arm": "clicked"}, "no numbers, such as 'old'"),
        ({"metric": "clicked", "control": "olt"}, "no arm 'olt'"),
        ({"metric": "clicked", "shares": {"old": 0.9}}, "each of the arms"),
    ],
)
def test_what_is_wrong_is_named(options, message):
    with pytest.raises(reco.InputError, match=message):
        analysed(impressions(), **options)


@pytest.mark.parametrize("spellings", [("", "$1.00"), ("no", "Yes"), ("f", "t"), ("NULL", "1,0 €")])
def test_outcomes_as_people_write_them(spellings):
    log = impressions()
    written = log.assign(clicked=np.array(spellings)[log["clicked"].astype(int)])
    written.loc[len(log)] = [7, "NULL", spellings[1], 1]
    assert analysed(written, metric="clicked").arms == analysed(log, metric="clicked").arms


def bandit_log(rng, rows=20_000, items=8):
    """The log favours item 0, and the target item 7, which is the best."""
    chances = np.append(0.5, np.full(items - 1, 0.5 / (items - 1)))
    item, user, position = (
        rng.choice(items, rows, p=chances),
        rng.integers(2000, size=rows),
        rng.integers(1, 4, rows),
    )
    rate = (0.1 + 0.03 * item) / position * rng.uniform(0, 2, 2000)[user]
    log = pd.DataFrame(
        {"user": user, "item": item, "position": position, "propensity": chances[item]}
    )
    return log.assign(reward=rng.random(rows) < rate, target=7), 0.31 * np.mean([1, 1 / 2, 1 / 3])


@pytest.mark.simulation
def test_off_policy_intervals_cover_the_truth():
    rng, covered = np.random.default_rng(0), {"ips": [], "snips": [], "dr": []}
    for _ in range(100 * EFFORT):
        log, truth = bandit_log(rng)
        result = estimate(log, "best")
        assert result.verdict in ("better", "withheld")
        for name, outcomes in covered.items():
            low, high = getattr(result, name).interval
            outcomes.append(low < truth < high)
    for name, outcomes in covered.items():
        assert_rate(f"Coverage of {name}", outcomes, 0.95, 0.95)


def test_no_verdict_without_support_or_with_wrong_propensities():
    log, _ = bandit_log(np.random.default_rng(0))
    doubtful = {
        "could never show": log.assign(target=np.where(log["user"] % 4, 7, 99)),
        "too small": log.assign(propensity=log["propensity"] / 2),
        "worth only": log[:500],
    }
    assert estimate(log, "best").verdict == "better"
    for note, changed in doubtful.items():
        result = estimate(changed, "best")
        assert (result.verdict, note in result.notes[0]) == ("withheld", True)
    with pytest.raises(reco.InputError, match="a propensity is a chance"):
        read_bandit_log(Source(source=log.assign(propensity=100 * log["propensity"])))
