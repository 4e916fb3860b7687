from typing import Literal

import pytest

import reco
from reco.core.fitter import Fitter
from reco.evaluation.estimates import paired_difference
from reco.evaluation.evidence import Evidence, Trial, gather_evidence
from reco.models import Als, ItemKnn, Popular
from support import planted_events


class Unwritable(reco.Model):
    kind: Literal["unwritable"] = "unwritable"

    def fit(self, data, fitter):
        raise OSError("No space left on device")


@pytest.fixture(scope="module")
def holdout():
    return reco.split(reco.load(planted_events())).test


def test_the_evidence_is_what_evaluating_each_recipe_gives(holdout):
    models = Als(), ItemKnn(), Popular()
    results = [reco.evaluate(reco.fit(model, holdout.past), holdout.future) for model in models]
    challenger, champion, popular = (result.per_user["ndcg"].to_numpy() for result in results)
    evidence = gather_evidence(Als(), ItemKnn(), holdout, Fitter())
    assert evidence.users == len(challenger)
    assert evidence.gain == paired_difference(challenger, champion)
    assert evidence.champion.over_popular == paired_difference(champion, popular)
    assert evidence.challenger.spread == results[0]["coverage"].value / results[2]["coverage"].value


def test_a_full_disk_is_not_held_against_a_model(holdout):
    with pytest.raises(OSError, match="No space"):
        gather_evidence(Unwritable(), None, holdout, Fitter())


def test_later_faults_join_those_of_their_own_recipe():
    evidence = Evidence(
        users=1,
        popular=Trial(model=Popular()),
        challenger=Trial(model=Als(), faults=("early",)),
        champion=Trial(model=ItemKnn()),
    ).with_faults(Als(), ["late"])
    assert evidence.trial_of(Als()).faults == ("early", "late")
    assert evidence.champion.faults == evidence.popular.faults == ()
