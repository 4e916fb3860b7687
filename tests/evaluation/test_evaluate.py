"""What counts as a hit, for whom, and out of how many."""

from dataclasses import dataclass, replace
from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest

import reco
from reco.core.scorer import Scorer
from reco.evaluation.evaluate import evaluate_model
from support import Constant


def events(*rows, third="rating"):
    cells = [row.split() for row in rows]
    return pd.DataFrame(cells, columns=["user", "item", third][: len(cells[0])])


@dataclass(frozen=True, eq=False)
class ByYear(Scorer):
    """Offers the item that is named after the year of the request."""

    years: np.ndarray

    def score(self, queries):
        asked = queries.context["timestamp"].dt.year.to_numpy()
        return (asked[:, None] == self.years).astype(np.float32)


def test_an_empty_slot_is_never_a_hit():
    test = events("u a", "u b", "v a", "v b", "w a", "w b")
    lists = events("u a", "u b", "v a", "w a")
    assert reco.evaluate(lists, test).per_user["recall"].to_dict() == {"u": 1, "v": 0.5, "w": 0.5}
    lists = events("u a", "v a", "v b", "w a")
    assert reco.evaluate(lists, test).per_user["recall"].to_dict() == {"u": 0.5, "v": 1, "w": 0.5}


def test_lists_of_users_who_are_not_tested_count_for_nobody():
    assert reco.evaluate(events("other a"), events("u a"))["recall"].value == 0


def test_ranks_that_are_text_are_read_as_numbers():
    lists = events("u b 10", "u a 9", third="rank")
    assert reco.evaluate(lists, events("u a"), k=1)["hit_rate"].value == 1


@pytest.mark.parametrize(("repeats", "recall"), [(False, 0), (True, 0.5)])
def test_taking_an_item_again_is_a_hit_only_with_repeats(repeats, recall):
    train = reco.load(events("u a", "v b"), repeats=repeats)
    assert reco.evaluate(events("u a"), events("u a", "u b"), train=train)["recall"].value == recall


def test_lists_are_for_the_occasion_of_the_first_held_out_event():
    model = reco.fit(Constant(), events("u 2000", "v 2021", "v 2022"))
    model = replace(model, scorer=ByYear(model.items.ids.astype(int).to_numpy()))
    test = events("u 2021 2021-06-01", "u other 2022-06-01", third="timestamp")
    assert reco.evaluate(model, test, k=1)["precision"].value == 1


def test_a_full_list_of_hits_is_perfect_however_many_likes_there_are():
    result = reco.evaluate(events("u a"), events("u a", "u b", "u c"), k=1)
    assert [result[name].value for name in ("ndcg", "half_life")] == pytest.approx([1, 1])


def test_a_user_who_has_only_disliked_is_cold():
    train = events("u a 1", "v a 5")
    result = reco.evaluate(events("u b"), events("u b 5", "v b 5"), train=train)
    assert result.per_user["warm"].to_dict() == {"u": False, "v": True}


def test_items_outside_the_catalogue_add_no_coverage():
    result = reco.evaluate(events("u b", "u unheard"), events("u b"), train=events("u a", "v b"))
    assert result["coverage"].value == 0.5


def test_novelty_counts_only_the_users_who_had_come_by_then():
    log = events("u a 1", "v b 2", "w b 3", "late a 9", third="timestamp")
    data = reco.load(log)
    later = data.events.times == data.events.times.max()
    result = reco.evaluate(events("late a"), data.where(later), train=data.where(~later))
    assert result["novelty"].value == pytest.approx(np.log2((3 + 1) / (1 + 1)))


def test_rating_errors_may_be_of_a_sample_of_users():
    model = reco.fit("baseline", events("u a 1", "v a 5"))
    test = reco.load(events("x a 3", "y a 5"))
    assert evaluate_model(model, test)["mae"].value == pytest.approx(1)
    assert round(evaluate_model(model, test, raters=1)["mae"].value, 4) in (0, 2)


def test_auc_puts_a_stranger_on_the_fallback():
    model = reco.fit(Constant(), events("u a", "v a", "v b"))
    assert reco.evaluate(model, events("stranger a"))["auc"].value == 1


def test_auc_puts_what_a_model_may_not_offer_last():
    items = pd.DataFrame({"item": list("abc"), "price": [9, 1, 1]})
    model = reco.fit("knowledge", reco.load(events("u a", "v a"), items), require="price < 5")
    assert reco.evaluate(model, events("stranger a"))["auc"].value == 0


def test_stability_is_over_shared_users_and_the_longer_list():
    first = reco.fit("popular", events("u a", "v b"))
    second = reco.fit("popular", events("u a", "w b", "w c"))
    assert reco.stability(first, second).value == 0.5


def test_training_data_without_events_still_gives_the_catalogue():
    train = reco.load(items=pd.DataFrame({"item": list("abcd"), "genre": list("xxyy")}))
    assert reco.evaluate(events("u a"), events("u a"), train=train)["coverage"].value == 0.25


def test_errors_beyond_the_training_scale_lie_within_their_intervals():
    model = reco.fit("baseline", events("u a 1", "v a 3"))
    result = reco.evaluate(model, events("x a 9", "y a 10"))
    assert result["nmae"].value == pytest.approx(7.5 / 2)
    for name in ("rmse", "mae", "nmae"):
        assert result[name].low <= result[name].value <= result[name].high


def test_a_result_prints_as_a_table_with_intervals():
    result = reco.evaluate(events("u a"), events("u a", "v b"), k=1)
    lines = [" ".join(line.split()) for line in repr(result).splitlines()]
    assert lines[:2] == ["2 users, k = 1", "metric value 95% interval"]
    assert "recall 0.5000 0.0000 to 1.0000" in lines
    assert "recall, cold_users 0.5000 0.0000 to 1.0000" in lines
    assert "ndcg, warm_users - -" in lines


def test_a_notebook_gets_the_same_table_with_its_text_escaped():
    result = reco.evaluate(events("u a"), events("u a", "v b"), k=1)
    result.totals["<b>mine</b>"] = result["recall"]
    rows = [[cell.text for cell in row] for row in fromstring(result._repr_html_()).iter("tr")]
    assert rows[0] == ["metric", "value", "95% interval"]
    assert ["<b>mine</b>", "0.5000", "0.0000 to 1.0000"] in rows


def test_with_repeats_neither_a_former_dislike_nor_the_training_data_is_judged():
    rated = pd.DataFrame({"user": "u", "item": ["a", "b"], "rating": [1, 5]})
    train = reco.load(rated, repeats=True)
    lists, later = events("u b"), events("u a", "u b")
    assert reco.evaluate(lists, later, train=train)["recall"].value == 1
    with pytest.raises(reco.InputError, match="nothing to judge"):
        reco.evaluate(reco.fit("popular", train), train)
