from reco.evaluation.estimates import Estimate
from reco.evaluation.gate import Standing
from reco.evaluation.leaderboard import MAIN_METRIC, Candidate, best, candidates, ranked
from reco.models import Als, ItemKnn, Popular


def entry(name, ndcg=None, **fields):
    metrics = {} if ndcg is None else {MAIN_METRIC: Estimate(ndcg, 0, 1)}
    return Candidate(**{"name": name, "model": Popular(), "metrics": metrics} | fields)


def test_each_distinct_recipe_is_one_candidate():
    models = [Als(), ItemKnn(), Als(), Als(factors=3)]
    assert [one.name for one in candidates(models)] == ["als", "item_knn", "als_2"]


def test_the_best_come_first_then_the_unmeasured_then_the_failed():
    entries = [entry("failed", error="x"), entry("unmeasured"), entry("low", 0), entry("high", 0.2)]
    assert [one.name for one in ranked(entries)] == ["high", "low", "unmeasured", "failed"]


def test_the_challenger_has_neither_failed_nor_been_rolled_back():
    standing = Standing(held_recipes={Als().recipe}, held_tuning=True)
    unfit = [entry("failed", error="x"), entry("held", model=Als()), entry("tuned", tuned=True)]
    assert best([*unfit, entry("sound")], standing.holds).name == "sound"
    assert best(unfit, standing.holds) is None
