from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

import reco
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.evaluation.estimates import Estimate, paired_difference
from reco.evaluation.evaluate import evaluate_model
from reco.evaluation.evidence import Evidence, Trial, gather_evidence
from reco.evaluation.gate import Standing, decide
from reco.hybrids import Switching, Weighted
from reco.models import Als, ItemKnn, Popular
from support import EFFORT, Broken, Constant, genre_of, planted_events

GAIN, DOUBT, LOSS = Estimate(0.1, 0.01, 0.2), Estimate(0.1, -0.01, 0.2), Estimate(-0.1, -0.2, -0.01)
OLD, NEW = ItemKnn(), Als()


def decided(gain=GAIN, challenger=None, champion=None, data="new", needs=None, **standing):
    sound = {"over_popular": GAIN, "spread": 10}
    evidence = Evidence(
        users=500,
        popular=Trial(model=Popular(), spread=1),
        challenger=Trial(**{"model": NEW} | sound | (challenger or {})),
        champion=Trial(**{"model": OLD} | sound | (champion or {})),
        gain=gain,
    )
    known = {"champion": "1", "model": OLD, "fingerprint": "old", "spread": 10}
    return decide(evidence, Standing(**known | standing), data, needs)


def outcome(*arguments, **options):
    decision = decided(*arguments, **options)
    return decision.outcome, decision.model


def test_only_a_gain_beyond_doubt_promotes():
    assert outcome(GAIN) == ("promoted", NEW)
    assert outcome(DOUBT) == outcome(LOSS) == ("refreshed", OLD)
    assert outcome(Estimate(0.1, 0, 0.2)) == ("refreshed", OLD)
    assert outcome(challenger={"model": OLD}) == ("refreshed", OLD)


def test_a_winner_with_further_needs_waits():
    waiting = decided(GAIN, needs="a live test")
    assert (waiting.outcome, waiting.model, waiting.awaiting) == ("refreshed", OLD, True)
    assert not decided(DOUBT, needs="a live test").awaiting


def test_nothing_beats_a_champion_that_could_not_be_refitted():
    assert outcome(GAIN, champion={"error": "x"}) == ("kept", None)


def test_a_sound_challenger_is_the_first_champion():
    popular, challenger = Trial(model=Popular()), Trial(model=NEW, over_popular=DOUBT)
    evidence = Evidence(users=500, popular=popular, challenger=challenger, champion=None)
    decision = decide(evidence, Standing(), "data")
    assert (decision.outcome, decision.model) == ("promoted", NEW)


def test_the_same_data_is_not_fitted_again():
    assert outcome(DOUBT, data="old") == ("kept", None)
    assert outcome(GAIN, data="old") == ("promoted", NEW)


@pytest.mark.parametrize(
    "flaw", [{"over_popular": LOSS}, {"spread": 1.1}, {"faults": ("x",)}, {"error": "x"}]
)
def test_a_failed_guardrail_keeps_a_model_from_being_served(flaw):
    assert outcome(challenger=flaw) == ("refreshed", OLD)
    assert outcome(DOUBT, champion=flaw) == ("kept", None)


def test_only_a_loss_to_popular_beyond_doubt_is_refused():
    assert outcome(challenger={"over_popular": Estimate(-0.1, -0.2, 0.01)}) == ("promoted", NEW)


@pytest.mark.parametrize(
    ("before", "now", "served"), [(10, 2, NEW), (5.9, 1.5, NEW), (6, 1.5, OLD), (1, 1, NEW)]
)
def test_coverage_has_collapsed_only_if_it_is_narrow_and_was_wide(before, now, served):
    assert decided(challenger={"spread": now}, spread=before).model == served


def test_a_rollback_holds():
    assert outcome(held_recipes={NEW.recipe}) == ("refreshed", OLD)
    assert outcome(DOUBT, held_fits={(OLD.recipe, "new")}) == ("kept", None)
    assert outcome(DOUBT, data="newer", held_fits={(OLD.recipe, "new")}) == ("refreshed", OLD)


def test_a_held_recipe_cannot_return_as_a_part_and_never_freezes_the_champion():
    hybrid = Switching(warm=NEW, cold=OLD)
    assert outcome(challenger={"model": hybrid}, held_recipes={NEW.recipe}) == ("refreshed", OLD)
    assert outcome(DOUBT, held_recipes={OLD.recipe}) == ("refreshed", OLD)
    already_served = Standing(model=Weighted(parts=[NEW, OLD]), held_recipes={NEW.recipe})
    assert already_served.holds(NEW)
    assert not already_served.holds(hybrid)


@pytest.mark.parametrize("users", [5, 10, 20, 50, 200])
def test_many_small_wins_do_not_pass_for_a_gain_over_rare_large_ones(users):
    rng = np.random.default_rng(users)
    often = (rng.random((2000, users)) < 0.5) * rng.uniform(0.1, 0.3, (2000, users))
    rarely = (rng.random((2000, users)) < 0.1) * 1.0
    wins = [paired_difference(*pair).low > 0 for pair in zip(often, rarely, strict=True)]
    assert np.mean(wins) <= 0.05


@pytest.mark.parametrize(
    ("model", "why"),
    [(Constant(), "same score"), (Constant(value="nan"), "not finite"), (Broken(), "out of order")],
)
def test_case_10_the_gate_refuses_a_useless_model_and_still_leaves_a_champion(model, why):
    test = reco.split(reco.load(planted_events())).test
    decision = decide(gather_evidence(model, None, test, Fitter()), Standing(), "data")
    assert (decision.outcome, decision.model) == ("promoted", Popular())
    assert why in decision.reason


@dataclass(frozen=True, eq=False)
class Hunch(Scorer):
    tastes: np.ndarray
    noise: np.ndarray

    def score(self, queries):
        return queries.histories.strengths @ self.tastes + self.noise[queries.users]


class Guesser(reco.Model):
    """Knows the planted genres dimly. Two with the same skill are equally good in truth."""

    kind: Literal["guesser"] = "guesser"
    skill: float = 0.1
    seed: int

    def fit(self, data, fitter):
        genres = fitter.shared("genres", None, lambda: data.items.ids.map(genre_of).factorize()[0])
        noise = np.random.default_rng(self.seed).standard_normal(data.strengths.shape, "f")
        return Hunch((self.skill * (genres[:, None] == genres)).astype("f"), noise)


def best_of(models, holdout, fitter):
    """As the leaderboard ranks them, without its other metrics."""

    def ndcg(model):
        fitted = reco.Recommender.fit(model, holdout.past, fitter)
        return evaluate_model(fitted, holdout.future, full=False)["ndcg"].value

    return max(models, key=ndcg)


def promotion_rate(trials, skill):
    """The best of five on validation meets the champion's recipe on test."""
    promoted = 0
    for trial in range(trials):
        data = reco.load(planted_events(seed=trial))
        parts, fitter, champion = reco.split(data), Fitter(), Guesser(seed=10 * trial)
        rivals = [Guesser(seed=10 * trial + n, skill=skill) for n in range(1, 6)]
        challenger = best_of(rivals, parts.validation, fitter)
        evidence = gather_evidence(challenger, champion, parts.test, fitter)
        promoted += decide(evidence, Standing(champion="1"), "data").outcome == "promoted"
    print(f"{promoted / trials:.2%} promoted in {trials} trials")
    return promoted / trials


@pytest.mark.simulation
def test_with_no_true_difference_the_gate_promotes_at_most_one_time_in_twenty():
    assert promotion_rate(150 * EFFORT, skill=0.1) <= 0.05


@pytest.mark.simulation
def test_the_gate_finds_a_planted_gain():
    assert promotion_rate(30 * EFFORT, skill=0.25) >= 0.9
