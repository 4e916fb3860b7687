from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.core.ranking import SOURCE_NAMES, Source
from reco.data.feedback import with_feedback
from reco.data.item_changes import ADDED, ItemChange
from reco.data.reading.settings import DataSettings
from reco.ops.settings import Settings
from reco.placements.catalogue import Catalogue
from reco.placements.exploration import explored
from reco.placements.placement import Placement
from reco.placements.shelf import Shelf
from reco.serving.clerk import Clerk
from reco.serving.export import all_lists
from reco.serving.messages import Ask
from sites import shop_data, shop_items, shop_model
from support import GENRES, genre_of, planted_events

ITEMS = shop_items().set_index("item")
NEW_WESTERN = [
    ItemChange("western99", *cell) for cell in ((ADDED, True), ("genre", "western"), ("price", 3))
]


def clerk_for(model=None, changes=(), **rules):
    settings = Settings.of({"placements": {"default": rules}})
    return Clerk("1", 0, Catalogue.of(model or shop_model()).changed(changes), settings)


def slots(clerk, **ask):
    return clerk.serve(Ask(**{"user": "u0"} | ask), []).slots


def listed(clerk, **ask):
    return [slot["item"] for slot in slots(clerk, **ask)]


def test_without_rules_the_list_is_the_recommenders():
    ours = pd.DataFrame(slots(clerk_for(), k=15, explain=True))
    theirs = shop_model().recommend("u0", 15, explain=True)
    for column in ("item", "source", "reason"):
        assert list(ours[column]) == list(theirs[column])


def test_a_boost_divides_the_rank():
    plain = listed(clerk_for())
    assert listed(clerk_for(boosts=[{"when": f"item = {plain[8]}", "factor": 2}]))[4] == plain[8]
    assert listed(clerk_for(boosts=[{"when": f"item = {plain[0]}", "factor": 0.3}]))[2] == plain[0]


def test_pins_keep_their_place_unless_they_may_not_be_offered():
    seen = shop_data().to_frame().query("user == 'u0'")["item"].iloc[0]
    pins = [
        {"item": item, "position": n}
        for n, item in enumerate([seen, "horror0", "horror19", "nothing"], 1)
    ]
    found = slots(clerk_for(pins=pins, require="price < 20"), explain=True)
    assert [(s["position"], s["item"], s["reason"]) for s in found if s["source"] == "pin"] == [
        (2, "horror0", "Featured")
    ]


def test_a_cap_is_filled_from_beyond_the_first_pool():
    rng = np.random.default_rng(0)
    events = pd.DataFrame(
        {"user": rng.integers(200, size=9000), "item": rng.integers(500, size=9000)}
    )
    items = pd.DataFrame({"item": range(520), "kind": ["usual"] * 500 + list("ab") * 10})
    found = listed(clerk_for(reco.fit("popular", reco.load(events, items)), cap={"kind": 2}))
    assert Counter(items["kind"][list(map(int, found))]) == {"usual": 2, "a": 2, "b": 2}


def test_diversity_spreads_a_list_over_genres():
    genres = [len(set(map(genre_of, listed(clerk_for(diversity=d))))) for d in (0, 0.7)]
    assert genres == [1, 6]


def test_a_share_goes_to_new_items():
    catalogue = pd.concat(
        [shop_items(), pd.DataFrame({"item": ["fresh1", "fresh2"], "genre": "horror"})]
    )
    clerk = clerk_for(
        reco.fit("item_knn", reco.load(planted_events(), catalogue)), new_share=0.2, new_days=0.01
    )
    new = {slot["position"]: slot["item"] for slot in slots(clerk) if slot["source"] == "new"}
    assert (sorted(new), sorted(new.values())) == ([5, 10], ["fresh1", "fresh2"])


@pytest.mark.parametrize("retrained", [False, True])
def test_an_added_item_goes_to_those_who_like_its_kind_and_speaks_for_its_buyer(retrained):
    changes = [*NEW_WESTERN, ItemChange("western99", "title", "High Noon")]
    nothing = pd.DataFrame(columns=["user", "item", "event", "rating", "quantity", "time"]).astype(
        {"time": int, "quantity": float}
    )
    data = with_feedback(shop_data(), nothing, changes, DataSettings())
    clerk = clerk_for(reco.fit("item_knn", data) if retrained else None, changes)
    assert "western99" in listed(clerk)
    assert "western99" not in listed(clerk, user="u1")
    assert listed(clerk, user="u1", allow=["western99"]) == ["western99"]
    for placement in ("default", "similar"):
        found = slots(clerk, user=None, history=["western99"], placement=placement, explain=True)
        assert {genre_of(slot["item"]) for slot in found} == {"western"}
        assert "western99" not in [slot["item"] for slot in found]
        assert found[0]["reason"] == "Because you liked High Noon"


def test_the_models_own_requirements_hold_for_changed_and_added_items():
    model = reco.fit("knowledge", shop_data(), require="price <= 2")
    found = listed(
        clerk_for(
            model,
            [*NEW_WESTERN, ItemChange("horror0", "price", 9), ItemChange("horror9", "price", 1)],
        ),
        user=None,
        k=50,
    )
    assert sorted(found) == sorted(set(ITEMS.query("price <= 2").index) - {"horror0"} | {"horror9"})


def test_bought_together_and_trending():
    rows = [(n, item, 86_400 * (400 + n)) for n in range(30) for item in ("tent", "pegs")]
    rows += [(n, "soap", 86_400 * (440 + n)) for n in range(30)]
    rows += [(n, "fad", 86_400 * 500) for n in range(30, 35)]
    events = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    clerk = clerk_for(reco.fit("item_knn", events.assign(timestamp=events["timestamp"] + 10**9)))
    together = slots(clerk, user=None, history=["tent"], placement="bought_together")
    assert [slot["item"] for slot in together if slot["source"] == "model"] == ["pegs"]
    first = slots(clerk, user=None, placement="trending", explain=True)[0]
    assert (first["item"], first["reason"]) == ("fad", "Trending")


def test_with_repeats_a_list_still_leaves_out_what_it_starts_from():
    clerk = clerk_for(replace(shop_model(), repeats=True))
    found = listed(clerk, history=["western4"], placement="similar", k=19)
    assert sorted(found) == sorted(f"western{n}" for n in range(20) if n != 4)
    cart = ["western4", "western5"]
    assert not set(cart) & set(listed(clerk, history=cart, placement="similar", k=19))


def test_with_repeats_what_was_disliked_stays_out():
    clerk = clerk_for(replace(shop_model(), repeats=True))
    first = listed(clerk)[0]
    assert first not in listed(clerk, history={first: False}, k=100)


def test_a_dropped_item_does_not_come_back_and_one_without_twins_is_no_other_items_page():
    clerk = clerk_for(changes=[ItemChange("dropped", "price", 1), ItemChange("odd", ADDED, True)])
    assert listed(clerk, allow=["dropped", "odd"]) == ["odd"]
    assert {slot["source"] for slot in slots(clerk, history=["odd"], placement="similar")} == {
        "fallback"
    }


def test_exploring_leaves_the_usual_list_alone_and_a_cap_ends_no_paging():
    stated = {"cap": {"genre": 1}, "pins": [{"item": listed(clerk_for())[-1], "position": 20}]}
    served = clerk_for(**stated, exploration=1e-12).serve(
        Ask(user="u0"), [], np.random.default_rng(0)
    )
    assert served.slots == slots(clerk_for(**stated))
    assert len(served.slots) == len(slots(clerk_for(**stated), cursor=served.next)) == 6


def ladder(**attributes):
    """A model that lists the items 0 to 149 in this order, for anyone new."""
    rows = [(user, item) for item in range(150) for user in range(150 - item)]
    events = pd.DataFrame(rows, columns=["user", "item"])
    return reco.fit("popular", reco.load(events, pd.DataFrame({"item": range(150), **attributes})))


def test_boosts_multiply_and_reach_beyond_the_usual_pool():
    boosts = [{"when": "item = 120", "factor": factor} for factor in (4, 5)]
    assert listed(clerk_for(ladder(), boosts=boosts)).index("120") == 6


def test_a_cap_ignores_case():
    assert listed(clerk_for(ladder(brand=["Acme", "ACME"] * 75), cap={"brand": 1})) == ["0"]


def test_a_pin_on_a_later_page_waits_for_it():
    clerk = clerk_for(ladder(), pins=[{"item": "0", "position": 4}])
    first = clerk.serve(Ask(user="u0", k=3), [])
    assert [slot["item"] for slot in first.slots] == ["1", "2", "3"]
    assert listed(clerk, k=3, cursor=first.next) == ["0", "4", "5"]


def test_a_pin_whose_position_has_passed_is_an_item_like_any_other():
    cursor = clerk_for(ladder()).serve(Ask(user="u0", k=2), []).next
    pinned = clerk_for(ladder(), pins=[{"item": "3", "position": 1}])
    assert listed(pinned, k=2, cursor=cursor) == ["2", "3"]


def test_a_request_has_filters_of_its_own():
    clerk = clerk_for(ladder(price=range(150)))
    assert listed(clerk, k=2, require=["price > 6"]) == ["7", "8"]
    assert listed(clerk, k=2, deny=["0", "unheard"]) == ["1", "2"]
    assert listed(clerk, allow=[]) == listed(clerk, allow=["unheard"]) == []


def test_a_parts_requirements_bind_its_hybrid():
    parts = ["popular", {"kind": "knowledge", "require": "price <= 1"}]
    found = listed(clerk_for(reco.fit("mixed", shop_data(), parts=parts)), user=None)
    assert sorted(found) == sorted(ITEMS.query("price <= 1").index)


def test_similar_starts_from_the_last_like_alone():
    clerk, earlier = clerk_for(), [("horror1", None, None, None, shop_model().now + 1)]
    ask = Ask(user="new", history=["comedy1"], placement="similar")
    assert clerk.serve(ask, earlier).slots == clerk.serve(ask, []).slots


def test_added_items_take_at_most_every_fifth_slot():
    changes = [change._replace(item=f"added{n}") for n in range(6) for change in NEW_WESTERN]
    found = listed(clerk_for(changes=changes))
    assert 1 <= sum(item.startswith("added") for item in found) <= 2


def test_an_item_is_new_by_its_first_event_or_for_having_none():
    rows = [(user, "old", 1) for user in "abc"] + [("a", "young", 100 * 86_400)]
    events = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    items = pd.DataFrame({"item": ["old", "young", "unsold"]})
    for log, new in ((events, {"young", "unsold"}), (events[["user", "item"]], {"unsold"})):
        model = reco.fit("popular", reco.load(log, items))
        found = slots(clerk_for(model, new_share=1))
        assert {slot["item"] for slot in found if slot["source"] == "new"} == new


rules = st.fixed_dictionaries(
    {},
    optional={
        "source": st.sampled_from(["personal", "similar", "bought_together", "trending"]),
        "require": st.integers(1, 20).map("price <= {}".format),
        "boosts": st.floats(0.1, 10).map(lambda f: [{"when": "genre = horror", "factor": f}]),
        "pins": st.integers(1, 14).map(lambda n: [{"item": "comedy0", "position": n}]),
        "cap": st.integers(1, 4).map(lambda n: {"genre": n}),
        "diversity": st.floats(0, 0.9),
        "new_share": st.floats(0, 1),
        "exploration": st.sampled_from([0.0, 1.0]),
    },
)


@given(rules, st.integers(1, 12), st.booleans(), st.sampled_from(["u0", "u3", "nobody"]))
def test_every_list_obeys_every_rule_and_is_as_full_as_they_allow(stated, k, added, user):
    changes = [ItemChange("western0", "available", False), *NEW_WESTERN * added]
    clerk = clerk_for(changes=changes, **stated)
    served = clerk.serve(Ask(user=user, k=k, explain=True), [], np.random.default_rng(k))
    found = [slot["item"] for slot in served.slots]
    prices = {**ITEMS["price"], **({"western99": 3} if added else {})}
    limit = int(stated.get("require", "20").split()[-1])
    seen = set(shop_data().to_frame().query("user == @user")["item"])
    allowed = {item for item, price in prices.items() if price <= limit} - seen - {"western0"}
    assert len(set(found)) == len(found)
    assert set(found) <= allowed
    cap = stated.get("cap", {}).get("genre", 100)
    assert max(Counter(map(genre_of, found)).values(), default=0) <= cap
    pin = stated.get("pins", [{}])[0].get("position", 0) * ("comedy0" in allowed)
    room = sum(min(cap, sum(genre_of(item) == genre for item in allowed)) for genre in GENRES)
    assert min(k, room) - (pin > k) <= len(found) <= min(k, room)
    if 0 < pin <= len(found):
        assert found[pin - 1] == "comedy0"


@given(rules.filter(lambda stated: len(stated) > 2))
def test_a_request_the_export_and_evaluation_give_the_same_lists(stated):
    clerk, model = clerk_for(**stated), shop_model()
    users = model.users.texts[:4]
    offline = Shelf(Catalogue.of(model), Placement(**stated)).rank(model.queries(np.arange(4)), 8)
    for user, items, sources in zip(users, offline.items, offline.sources, strict=True):
        expected = [
            (model.items.texts[i], SOURCE_NAMES[s])
            for i, s in zip(items, sources, strict=True)
            if i >= 0
        ]
        assert [(s["item"], s["source"]) for s in slots(clerk, user=user, k=8)] == expected


def test_evaluating_a_placement_judges_the_exported_lists():
    test, stated = reco.split(shop_data()).test, {"cap": {"genre": 3}, "require": "price > 4"}
    model = reco.fit("item_knn", test.past)
    exported = pd.concat(all_lists(clerk_for(model, **stated), None, "default", 10))
    ours = reco.evaluate(model, test.future, placement=stated)["ndcg"].value
    assert ours == reco.evaluate(exported, test.future, train=test.past)["ndcg"].value
    assert ours < reco.evaluate(model, test.future)["ndcg"].value


@pytest.mark.parametrize("length", [3, 9])
def test_propensities_are_the_frequencies(length):
    sources, rng, draws = np.zeros(length, int), np.random.default_rng(0), 20_000
    sources[1] = Source.PIN
    counts, stated = Counter(), {}
    for _ in range(draws):
        shown, chances, _ = explored(sources, 4, 0.4, rng)
        counts.update(enumerate(shown))
        stated |= dict(zip(enumerate(shown), chances, strict=True))
    assert sum(stated.values()) == pytest.approx(min(length, 4))
    for cell, chance in stated.items():
        assert counts[cell] / draws == pytest.approx(chance, abs=4 * np.sqrt(chance / draws))


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"diversty": 0.5}, "Did you mean 'diversity'"),
        ({"require": "__import__('os').getcwd()"}, "is no condition"),
        ({"pins": [{"item": "a"}, {"item": "b"}]}, "same position"),
    ],
)
def test_bad_rules_are_named(stated, message):
    with pytest.raises(reco.InputError, match=message):
        clerk_for(**stated)


def test_what_serving_states_holds_for_every_placement_also_in_a_stored_copy():
    settings = Settings.of(
        {
            "serving": {"require": "in_stock = true", "exploration": 0.1},
            "placements": {"similar": {"require": "price < 9"}, "cart": {"exploration": 0}},
        }
    )
    for one in (settings, Settings.model_validate_json(settings.model_dump_json())):
        similar, cart = one.all_placements["similar"], one.all_placements["cart"]
        assert (similar.source, similar.exploration, cart.exploration) == ("similar", 0.1, 0)
        assert similar.require == ("in_stock = true", "price < 9")
