import reco
from reco.core.fitter import Fitter
from reco.evaluation.estimates import Estimate
from reco.evaluation.gate import Standing
from reco.evaluation.leaderboard import MAIN_METRIC, Candidate, best, candidates, ranked
from reco.models import Als, ItemKnn, Popular
from support import planted_events


def entry(name, ndcg=None, **fields):
    metrics = {} if ndcg is None else {MAIN_METRIC: Estimate(ndcg, 0, 1)}
    return Candidate(**{"name": name, "model": Popular(), "metrics": metrics} | fields)


def test_each_distinct_recipe_is_one_candidate():
    models = [Als(), ItemKnn(), Als(), Als(factors=3)]
    assert [one.name for one in candidates(models)] == ["als", "item_knn", "als_2"]


def test_each_holdout_is_judged_on_its_own_sample_of_users(monkeypatch):
    monkeypatch.setattr("reco.evaluation.leaderboard._MOST_USERS", 30)
    parts, fitter = reco.split(planted_events()), Fitter()
    for holdout in (parts.validation, parts.test):
        for one in candidates([Popular(), ItemKnn()]):
            found = one.evaluated(holdout, fitter)
            model = reco.fit(one.model, holdout.past)
            assert found.users == 30
            assert found.quality == reco.evaluate(model, holdout.of_at_most(30).future)["ndcg"]


def test_the_best_come_first_then_the_unmeasured_then_the_failed():
    entries = [entry("failed", error="x"), entry("unmeasured"), entry("low", 0), entry("high", 0.2)]
    assert [one.name for one in ranked(entries)] == ["high", "low", "unmeasured", "failed"]


def test_the_challenger_has_neither_failed_nor_been_rolled_back():
    standing = Standing(held_recipes={Als().recipe}, held_tuning=True)
    unfit = [entry("failed", error="x"), entry("held", model=Als()), entry("tuned", tuned=True)]
    assert best([*unfit, entry("sound")], standing.holds).name == "sound"
    assert best(unfit, standing.holds) is None
