"""Each test runs on SQLite and on PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

import reco
from postgres import new_database
from reco.data.feedback import with_feedback
from reco.data.reading.location import Location
from reco.data.reading.settings import DataSettings
from reco.feedback import tables
from reco.feedback.store import EventStore
from sites import eventually, ids, shop_data, shop_items, shop_model, site
from support import genre_of, planted_ratings, planted_sides


@pytest.fixture
def client(store):
    with site(store) as opened:
        yield opened


def logged(client):
    eventually(lambda: not len(client.service.lists))
    return client.service.store.frame(select(tables.lists))


def test_users_baskets_and_strangers_get_the_recommenders_lists(client):
    model = shop_model()
    for body in ({"users": "u0"}, {"history": ["horror1", "horror2"]}, {"users": "nobody"}):
        asked = {key.replace("users", "user"): value for key, value in body.items()}
        assert client.listed(**asked) == list(model.recommend(**body)["item"])
    assert client.listed("similar", item="horror5") == list(model.similar("horror5")["similar"])
    assert ids(client.get("/v1/questions?k=4").json()) == list(model.questions(4)["item"])


def test_a_new_event_joins_the_whole_history_in_every_worker(client, store):
    with site(store) as other:
        before = other.listed(user="u0", k=5)
        events = [{"user": "u0", "item": item} for item in (before[0], "horror1")]
        client.ask("events", events=events)
        after = other.listed(user="u0", k=30)
    expected = shop_model().recommend("u0", 30, history=[before[0], "horror1"])
    assert after == list(expected["item"])
    assert before[0] not in after
    assert {genre_of(item) for item in after} >= {"western", "horror"}
    assert ids(client.get("/v1/history?user=u0&k=2").json()) == ["horror1", before[0]]


def test_a_new_users_first_event_and_its_return(client):
    client.ask(
        "events",
        events=[{"user": 196, "item": "comedy1", "event": e} for e in ("view", "purchase")],
    )
    assert set(map(genre_of, client.listed(user="196"))) == {"comedy"}
    client.ask("events", events=[{"user": "196", "item": "comedy1", "event": "return"}])
    assert {slot["source"] for slot in client.ask(user=196)["items"]} == {"fallback"}


def test_a_resent_event_counts_once_even_at_the_same_moment(client, store):
    batch = [{"user": "u0", "item": "horror1", "event_id": f"e{n}"} for n in range(50)]
    with ThreadPoolExecutor(4) as pool:
        receipts = list(
            pool.map(
                lambda b: client.ask("events", events=b), [batch, batch[::-1], batch * 2, batch]
            )
        )
    assert sum(receipt["stored"] for receipt in receipts) == len(store.events()) == 50
    assert sum(receipt["duplicates"] for receipt in receipts) == 200


@pytest.mark.parametrize(
    "fault",
    [{"item": ""}, {"timestamp": "2999-01-01"}, {"user": "a\0"}, {"item": 1.5}, {"colour": 1}],
)
def test_one_bad_event_refuses_the_batch_and_is_named(client, store, fault):
    good = {"user": "u0", "item": "horror1"}
    detail = client.ask("events", 422, events=[good, good | fault])["detail"]
    assert detail.startswith(f"events.1.{next(iter(fault))}: ")
    assert not len(store.events())


def test_an_unavailable_item_is_gone_from_every_path_at_once(store):
    placements = {"pinned": {"pins": [{"item": "western5"}], "exploration": 1}}
    with site(store, placements=placements) as client, site(store, placements=placements) as other:

        def everywhere():
            asks = [{"placement": name} for name in ("default", "trending", "pinned")]
            asks += [
                {"history": ["western6"], "placement": name}
                for name in ("default", "similar", "bought_together")
            ]
            found = [
                other.listed(**ask, k=100, deny=[f"horror{n}" for n in range(20)]) for ask in asks
            ]
            questions = ids(other.get("/v1/questions?k=100").json())
            return [
                one.count("western5") for one in (*found, other.listed(allow=["western5"]))
            ], questions

        counts, questions = everywhere()
        assert counts == [1] * 7
        gone = ["western5", questions[0]]
        client.ask("items", items=[{"item": item, "available": False} for item in gone])
        client.ask("items", items=[{"item": "western5", "attributes": {}}])
        counts, questions = everywhere()
        assert counts == [0] * 7
        assert not set(gone) & set(questions)
        client.ask("items", items=[{"item": "western5", "available": True}])
        assert everywhere()[0] == [1] * 7


def test_a_new_price_and_a_new_item_act_at_once_and_outlast_a_restart(store):
    deals = {"placements": {"deals": {"require": ["price < 1", "in_stock = true"]}}}
    new = {"Title": "High Noon", "genre": "western", "price": 0.5, "in_stock": True}
    with site(store, **deals) as client:
        assert client.listed(placement="deals") == []
        client.ask(
            "items",
            items=[
                {"item": "horror9", "attributes": {"price": "0.9"}},
                {"item": "noon", "attributes": new},
            ],
        )
        assert set(client.listed(placement="deals")) == {"horror9", "noon"}
        assert (
            "takes a number"
            in client.ask("items", 422, items=[{"item": "a", "attributes": {"price": "low"}}])[
                "detail"
            ]
        )
        assert (
            "mean 'price'"
            in client.ask("items", 422, items=[{"item": "a", "attributes": {"prize": 1}}])["detail"]
        )
    with site(store, **deals) as client:
        assert client.get("/v1/search?q=high no").json()["items"] == [
            {"item": "noon", "title": "High Noon"}
        ]
        client.ask("items", items=[{"item": "horror9", "attributes": {"price": None}}])
        assert client.listed(placement="deals") == ["noon"]
        client.ask("events", events=[{"user": "u0", "item": "noon"}])
        assert client.listed(user="u0", placement="deals") == []


def test_pages_never_repeat_whatever_changes_between_them(store):
    rules = {
        "placements": {
            "default": {"exploration": 0.5, "pins": [{"item": "horror0", "position": 12}]}
        }
    }
    with site(store, **rules) as first, site(store, shop_model("als"), **rules) as second:
        slots, cursor = [], None
        for page in range(20):
            answer = (first, second)[page % 2].ask(user="u0", k=9, cursor=cursor)
            slots += answer["items"]
            first.ask("events", events=[{"user": "u0", "item": slots[-1]["item"]}])
            if not (cursor := answer["next"]):
                break
        assert "cursor" in first.ask(status=422, cursor="made up")["detail"]
    assert len({slot["item"] for slot in slots}) == len(slots) == 110
    assert [slot["position"] for slot in slots] == list(range(1, 111))
    assert slots[11]["item"] == "horror0"


def test_two_films_with_one_title_are_both_listed(client):
    assert set(ids(client.get("/v1/search?q=emma").json())) == {"western1", "musical1"}
    detail = client.ask("similar", 422, item="Emma (1996)")["detail"]
    assert "western1" in detail
    assert "musical1" in detail
    assert client.listed("similar", item="film horror5") == client.listed("similar", item="horror5")


def test_ratings_profiles_and_context(store):
    sides = planted_sides()
    model = reco.fit("svd", reco.load(planted_ratings(), shop_items(), users=sides["users"]))
    with site(store, model) as client:
        items = ["western3", "horror3", "unknown"]
        expected = model.predict(["u0"] * 3, items)
        assert client.ask("predict", user="u0", items=items)["ratings"] == pytest.approx(
            expected, abs=1e-3
        )
        assert set(
            map(genre_of, client.listed(profile={"club": "horror"}, context={"weekday": "Sun"}))
        ) == {"horror"}
        assert (
            "scale is 1 to 5"
            in client.ask("events", 422, events=[{"user": "a", "item": "b", "rating": 9}])["detail"]
        )
        client.ask(
            "events", events=[{"user": "new", "item": f"horror{n}", "rating": 5} for n in range(8)]
        )
        liked, other = client.ask("predict", user="new", items=["horror9", "western9"])["ratings"]
        assert liked > other + 0.5
        moment = {"user": "torn", "item": "horror1", "timestamp": "2026-01-01"}
        client.ask("events", events=[moment | {"rating": r, "event_id": f"e{r}"} for r in (5, 1)])
        assert client.get("/v1/history?user=torn").json()["items"][0]["rating"] == 1
        assert "twice" in client.ask(status=422, profile={"club": "a", "Club": "b"})["detail"]


def test_served_lists_are_logged_with_propensities_and_browsing_is_not(store):
    with site(store, shop_model(), shop_model("als"), serving={"exploration": 0.3}) as client:
        usual = client.listed("preview", user="u0", k=3)
        assert client.ask("preview", user="u0", alias="challenger")["version"] == "2"
        for path in ("status", "search?q=film", "history?user=u0", "questions"):
            client.get(f"/v1/{path}").raise_for_status()
        answers = [client.ask(user="u0", k=3) for _ in range(40)]
        rows = logged(client).set_index("request_id")
    assert len(rows) == 40
    assert {answer["items"][0]["source"] for answer in answers} == {"model", "exploration"}
    for answer in answers:
        row = rows.loc[answer["request_id"]]
        assert (row.user_id, row.placement, row.version, row.first_position) == (
            "u0",
            "default",
            "1",
            1,
        )
        assert json.loads(row["items"]) == ids(answer)
        expected = [0.7 * (a == b) + 0.3 / 30 for a, b in zip(ids(answer), usual, strict=True)]
        assert json.loads(row.propensities) == pytest.approx(expected)


def test_while_the_store_is_away_lists_go_on_and_losses_are_counted(client, store, monkeypatch):
    def away(*_):
        raise OperationalError("SELECT secret", {}, Exception("gone"))

    client.service.lists._room = 3
    with monkeypatch.context() as patch:
        for name in ("fresh", "add_lists", "add_events"):
            patch.setattr(store, name, away)
        assert all(len(client.listed(user="u0")) == 10 for _ in range(5))
        assert "secret" not in str(client.ask("events", 503, events=[{"user": "a", "item": "b"}]))
        assert client.get("/v1/status").json()["lost_lists"] == 2
        assert "reco_lost_lists_total 2.0" in client.get("/metrics").text
    assert len(logged(client)) == 3


def test_an_erased_user_is_a_stranger_and_leaves_no_new_trace(client, store):
    events = [{"user": user, "item": "horror1"} for user in ("u0", "u1")]
    client.ask("events", events=events)
    client.ask(user="u0")
    logged(client)
    assert store.erase("u0") == {"events": 1, "lists": 1}
    assert client.listed(user="u0") == client.listed(user="nobody")
    assert client.get("/v1/history?user=u0").json() == {"items": []}
    assert client.ask("events", events=events) == {"stored": 1, "duplicates": 0, "erased": 1}
    assert set(store.events()["user"]) == {"u1"}
    assert list(logged(client)["user_id"]) == ["nobody"]


def test_a_rating_on_no_known_scale_is_no_like(client, store):
    client.ask("events", events=[{"user": "new", "item": "horror1", "rating": 1}])
    assert client.get("/v1/history?user=new").json()["items"][0]["liked"] is False
    data = with_feedback(shop_data(), store.events(), [], DataSettings())
    assert (len(data), data.strengths.nnz) == (len(shop_data()) + 1, shop_data().strengths.nnz)


def test_when_postgresql_drops_every_connection_nothing_is_lost(postgres):
    store, event = (
        EventStore(Location(url := new_database(postgres))),
        {"user": "u0", "item": "horror1"},
    )
    with site(store) as client:
        client.ask(user="u0")
        with psycopg.connect(url) as other:
            other.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        assert len(client.listed(user="u0")) == 10
        assert client.ask("events", events=[event])["stored"] == 1
        assert len(logged(client)) == 2
        eventually(lambda: ids(client.get("/v1/history?user=u0").json())[0] == "horror1")
