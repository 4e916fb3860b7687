from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.ranking import rank
from reco.core.scorer import NO_OPINION, Scorer
from reco.data.histories import Histories
from reco.data.queries import Queries

EVENTS = pd.DataFrame({"user": list("uvvw"), "item": list("aabc")})
ITEMS = pd.DataFrame({"item": list("abc"), "price": [1, 2, 3]})


@dataclass(frozen=True, eq=False)
class Fixed(Scorer):
    scores: list

    def score(self, queries):
        return np.tile(np.float32(self.scores), (len(queries), 1))


def listed(table):
    return "".join(sorted(table["item"]))


def test_with_repeats_a_liked_item_may_come_again():
    assert listed(reco.fit("popular", reco.load(EVENTS, repeats=True)).recommend("v")) == "abc"


def test_unknown_ids_neither_allow_nor_deny_anything():
    model = reco.fit("popular", EVENTS)
    assert listed(model.recommend("stranger", allow=["unheard"])) == ""
    assert listed(model.recommend("stranger", deny=["unheard"])) == "abc"


def test_a_requirement_is_judged_among_the_items_that_could_be_offered():
    model = reco.fit("knowledge", reco.load(EVENTS, ITEMS), require="price > 1")
    assert listed(model.recommend(require="price < 3")) == "b"
    with pytest.raises(reco.InputError, match="the nearest is 3"):
        model.recommend(require="price < 3", deny=["b"])


def test_a_part_of_a_batch_keeps_each_askers_own_facts():
    facts = pd.DataFrame({"number": [0, 1, 2]})
    queries = replace(
        reco.fit("popular", EVENTS).queries(np.arange(3)), profiles=facts, context=facts
    )
    for part in (queries.block(slice(1, 3)), queries.take(np.array([1, 2]))):
        assert list(part.users) == list(part.profiles["number"]) == [1, 2]
        assert list(part.context["number"]) == [1, 2]


def test_the_fallbacks_scores_keep_their_gaps_under_the_models():
    took_the_last = Queries(Histories.of_items(np.array([0, 1]), np.array([3]), item_count=4))
    model, fallback = Fixed([-1, *[NO_OPINION] * 3]), Fixed([9, 5, 7, 8])
    ranking = rank(model, took_the_last, 3, fallback)
    assert (ranking.items.tolist(), ranking.scores.tolist()) == ([[0, 2, 1]], [[-1, -1, -3]])
