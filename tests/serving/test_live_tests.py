"""The server's part in experiments, on SQLite and on PostgreSQL."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import numpy as np
import pytest
from sqlalchemy import update

import reco
from reco.data.reading.location import Location
from reco.data.synthetic import synthetic_shop
from reco.experiments.drift import WEEK
from reco.experiments.offpolicy import estimate
from reco.experiments.plan import Plan
from reco.experiments.shoppers import Shoppers
from reco.feedback import live_tests, tables
from reco.feedback.store import EventStore, now
from reco.ops.live_results import live_result
from reco.ops.monitoring import served_signals
from reco.ops.settings import Settings
from reco.serving.hindsight import own_log
from reco.serving.messages import Ask, Events
from sites import eventually, ids, shop_model, site
from support import EFFORT, assert_rate, genre_of


def begin(store, versions="12", **stated):
    usual = {"shares": [1] * len(versions), "started": datetime.now(UTC), "like_from": 4}
    plan = Plan(id="test", versions=list(versions), recipes=[], **usual | stated)
    live_tests.begin(store, "reco", plan)
    return plan


def result_of(client):
    service = client.service
    eventually(lambda: not len(service.lists))
    return live_result(
        service.store, service.settings, live_tests.latest_first(service.store, "reco")[0]
    )


def test_users_keep_their_arm_until_the_test_ends_wherever_the_aliases_go(store):
    with site(store, *map(shop_model, ("item_knn", "als", "popular"))) as client:

        def versions(**ask):
            return [
                client.service.recommend(Ask(user=f"u{n}", **ask))["version"] for n in range(150)
            ]

        plan = begin(store, "23", shares=[0.8, 0.2], placement="default")
        with pytest.raises(reco.InputError, match="running already"):
            live_tests.begin(store, "reco", plan.model_copy(update={"id": "another"}))
        first = versions()
        assert Counter(first) == pytest.approx({"2": 120, "3": 30}, abs=15)
        assert {*versions(placement="trending"), client.ask()["version"]} == {"1"}
        client.service.aliases["champion"] = "3"
        assert versions() == first
        live_tests.end(store, plan, "done")
        assert set(versions()) == {"3"}
        assert [(arm.users, arm.per) for arm in result_of(client).arms.values()] == [
            (first.count(v), 20 * first.count(v)) for v in "23"
        ]


@pytest.mark.parametrize(
    "stated", [{"versions": "19"}, {"started": datetime.now(UTC) - timedelta(15)}]
)
def test_nobody_takes_part_before_every_arm_is_loaded_or_after_the_deadline(store, stated):
    with site(store, shop_model(), shop_model("als")) as client:
        begin(store, **stated)
        assert {client.ask(user=f"u{n}")["version"] for n in range(20)} == {"1"}
        assert [arm.users for arm in result_of(client).arms.values()] == [0, 0]


@pytest.mark.parametrize(
    ("metric", "total"), [("clicks", 3), ("purchases", 1), ("high_ratings", 1), ("revenue", 30)]
)
def test_what_counts_for_a_list(store, metric, total):
    with site(store, shop_model(), shop_model("als")) as client:
        begin(store, metric=metric, window_hours=0.25)
        answer = client.ask(user="u0")
        a, b, c, d, e, f = ids(answer)[:6]
        late = (datetime.now(UTC) + timedelta(minutes=20)).isoformat()
        events = [
            *[{"item": a, "event": "click"}] * 2,
            {"item": a, "event": "purchase", "revenue": 30},
            {"item": b, "event": "Order", "revenue": 12},
            {"item": b, "event": "refund", "revenue": 12},
            {"item": b, "rating": 2},
            {"item": c, "rating": 5},
            {"item": d, "event": "not_interested"},
            {"item": d, "event": "impression"},
            {"item": e, "event": "purchase", "revenue": 99, "timestamp": late},
            {"item": f, "event": "purchase", "revenue": 99, "request_id": None},
            {"item": "not listed", "event": "purchase", "revenue": 99},
        ]
        client.ask(
            "events",
            events=[{"user": "u0", "request_id": answer["request_id"]} | event for event in events],
        )
        arm = result_of(client).arms[f"version {answer['version']}"]
    assert (arm.users, arm.total, arm.per) == (1, total, 10 if metric == "clicks" else 1)


def test_interleaving_credits_the_better_version_and_keeps_pins(store):
    rules = {"default": {"pins": [{"item": "horror0", "position": 2}], "exploration": 1}}
    with site(store, shop_model("popular"), shop_model(), placements=rules) as client:
        begin(store, interleave=True, users=100)
        for n in range(0, 240, 6):
            answer = client.ask(user=f"u{n}", k=5)
            assert (ids(answer)[1], len(set(ids(answer))), answer["version"]) == (
                "horror0",
                5,
                "1+2",
            )
            assert not set(ids(answer)) & set(client.listed(user=f"u{n}", cursor=answer["next"]))
            liked = [item for item in ids(answer) if genre_of(item) == "western"]
            client.ask(
                "events",
                events=[
                    {"user": f"u{n}", "item": item, "request_id": answer["request_id"]}
                    for item in liked
                ],
            )
        result = result_of(client)
    assert (result.interleaved, result.treatment, result.verdict) == (True, "version 2", "better")


def visit(service, shoppers, times, **ask):
    def post(path, body):
        return (
            service.add_events(Events(**body).events)
            if "events" in body
            else service.recommend(Ask(**body))
        )

    for _ in range(times):
        shoppers.visit(post, **ask)
    eventually(lambda: not len(service.lists))


def test_cuped_uses_what_users_did_before_the_test(tmp_path):
    store = EventStore(Location(str(tmp_path / "events.db")))
    with site(store, shop_model(), shop_model("als")) as client:

        def everyone_visits():
            for n in range(100):
                answer = client.service.recommend(Ask(user=f"u{n}"))
                clicks = [
                    {"user": f"u{n}", "item": item, "request_id": answer["request_id"]}
                    for item in ids(answer)
                ]
                client.ask("events", events=clicks[: n % 5 + (answer["version"] == "2" and n % 2)])

        everyone_visits()
        begin(store, users=100)
        everyone_visits()
        adjusted = result_of(client)
        with store.engine.begin() as connection:  # Now they came after the exposure.
            connection.execute(update(tables.events).values(received=now()))
        assert (adjusted.verdict, result_of(client).verdict) == ("better", "inconclusive")


@pytest.mark.slow
@pytest.mark.simulation
def test_off_policy_intervals_from_the_servers_log_cover_the_shoppers_truth(tmp_path):
    shop = synthetic_shop(users=3000, items=40)
    shop = replace(shop, appeal=100 * shop.appeal)  # Or the log would hold too few clicks.
    models = [reco.fit(kind, reco.load(shop.events)) for kind in ("popular", "item_knn")]
    rules, covered = (
        {"default": {"exploration": 0.7, "exploration_depth": 40}},
        {"ips": [], "snips": [], "dr": []},
    )
    for seed in range(2 * EFFORT):
        store, shoppers = EventStore(Location(str(tmp_path / f"{seed}.db"))), Shoppers(shop, seed)
        with site(store, *models, placements=rules) as client:
            service = client.service
            service._rng = np.random.default_rng([1, seed])
            visit(service, shoppers, 4000, k=4)
            log = own_log(store, service.settings, service.clerks["2"], "default")
        lists = log.groupby("request_id", sort=False).agg({"user": "first", "target": list})
        truth = sum(shoppers.chances(*row).sum() for row in lists.itertuples(index=False)) / len(
            log
        )
        result = estimate(log, "item_knn")
        for name, outcomes in covered.items():
            low, high = getattr(result, name).interval
            outcomes.append(low < truth < high)
    for name, outcomes in covered.items():
        assert_rate(f"Coverage of {name}, from the server's log", outcomes, low=0.95)


def test_hindsight_gives_each_request_the_list_of_its_moment(store):
    with site(store) as client:
        for ask in (
            {"user": "u0"},
            {"history": ["horror1"], "deny": ["horror2"]},
            {"user": "u0", "k": 3},
        ) * 2:
            answer = client.ask(**ask)
            client.ask(
                "events",
                events=[{"user": "u0", "item": ids(answer)[1], "request_id": answer["request_id"]}],
            )
        eventually(lambda: not len(client.service.lists))
        log = own_log(store, client.service.settings, client.service.clerks["1"], "default")
    assert list(log["target"]) == list(log["item"])
    assert list(log["reward"]) == list(log["position"] == 2)


@pytest.mark.parametrize(
    "fault",
    [
        None,
        "click-through of home",
        "fallback share",
        "concentration of exposure",
        "impressions in a week",
    ],
)
@pytest.mark.slow
def test_trouble_in_the_served_lists_is_flagged(store, fault):
    rng, end, lists, events = np.random.default_rng(0), now(), [], []
    for week in range(9):
        for _ in range(100 if (week, fault) == (8, "impressions in a week") else rng.poisson(300)):
            favoured = 0.3 + 0.05 * week * (fault == "concentration of exposure")
            items = [str(rng.integers(10 if rng.random() < favoured else 900)) for _ in range(5)]
            time = end - (9 - week) * WEEK + int(rng.integers(WEEK))
            row = {"request_id": uuid4().hex, "time": time, "user_id": "u"}
            fallbacks = rng.binomial(5, 0.4 if (week, fault) == (8, "fallback share") else 0.1)
            lists.append(
                row
                | dict.fromkeys(["version", "sources", "propensities", "request"], "")
                | {"model": "reco", "placement": "home", "first_position": 1, "length": 5}
                | {"items": json.dumps(items), "fallbacks": int(fallbacks)}
            )
            if rng.random() < (0.2 if (week, fault) == (8, "click-through of home") else 0.5):
                events.append(row | {"item_id": items[0], "received": time, "event_id": None})
    store.add_lists(lists)
    store.add_events(events)
    assert {s.name for s in served_signals(store, Settings(), 900, end) if s.breach} == {fault} - {
        None
    }
