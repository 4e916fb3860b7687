from contextlib import suppress
from itertools import product

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from commands import command
from postgres import new_database
from reco.data.reading.location import Location
from reco.feedback.store import EventStore
from sites import shop_model, site
from support import EFFORT

KEY = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    store = EventStore(Location(str(tmp_path_factory.mktemp("store") / "events.db")))
    with site(store, key="sesame", serving={"hosts": ["Reco.Shop.Example"]}) as opened:
        yield opened


def test_with_a_key_only_health_and_the_empty_shells_are_open(client):
    paths = client.get("/openapi.json", headers=KEY).json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", path) for path in ("/", "/docs", "/openapi.json", "/docs/", "/nothing")]
    for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "Basic sesame"}):
        opened = {
            p
            for method, p in routes
            if client.request(method, p, headers=headers).status_code != 401
        }
        assert opened == {"/", "/docs", "/healthz", "/readyz"}
    assert not any("western" in client.get(path).text for path in opened)
    assert client.post("/v1/recommend", json={}, headers=KEY).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 400),
        ({"Host": "localhost.elsewhere.example"}, 400),
        ({"Host": "[::1"}, 400),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "reco.shop.example:443"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_hosts_and_origins(client, headers, status):
    assert client.post("/v1/recommend", json={}, headers=KEY | headers).status_code == status


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("recommend", {"k": 101}, "100"),
        ("recommend", {"k": 0}, "k: "),
        ("recommend", {"history": ["a"] * 1001}, "1000"),
        ("recommend", {"user": "a" * 257}, "256"),
        ("recommend", {"placement": "trendy"}, "mean 'trending'"),
        ("recommend", {"require": ["weight > 2"]}, "no 'weight'"),
        ("predict", {"user": "u0", "items": ["a"]}, "without ratings"),
        ("events", {"events": [{"user": "a", "item": "b"}] * 1001}, "1000"),
    ],
)
def test_limits_are_stated_in_the_refusal(client, route, body, words):
    response = client.post(f"/v1/{route}", json=body, headers=KEY)
    assert response.status_code == 422
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b" " * 2**20 + b"{}", 413),
        ([b" " * 2**19] * 3, 413),
        (b"[" * 100_000, 400),
        (b'{"user": "\\ud800"}', 422),
        (b'{"\\ud800": 1}', 422),
        (b'{"history": {"a": NaN}}', 422),
        (b"\xff{", 400),
    ],
    ids=range(7),
)
def test_odd_bodies(client, content, status):
    content = iter(content) if isinstance(content, list) else content
    headers = KEY | {"Content-Type": "application/json"}
    assert client.post("/v1/recommend", content=content, headers=headers).status_code == status


def test_a_failure_shows_no_trace(client, monkeypatch):
    monkeypatch.setattr(client.service, "recommend", lambda ask: {}["a secret"])
    response = client.post("/v1/recommend", json={}, headers=KEY)
    assert (response.status_code, "secret" in response.text) == (500, False)


@pytest.mark.slow
def test_another_address_than_loopback_needs_a_key(tmp_path):
    assert "RECO_API_KEY" in command("serve", "--host", "0.0.0.0", cwd=tmp_path, status=2).stderr


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(postgres):
    store, hosts = EventStore(Location(new_database(postgres))), {"hosts": ["testserver"]}
    with site(store, shop_model(), shop_model("als"), serving=hosts) as opened:
        schema, statuses = schemathesis.openapi.from_asgi("/openapi.json", opened.app), set()
        for operation, mode in product(schema.get_all_operations(), schemathesis.GenerationMode):

            @given(operation.ok().as_strategy(mode))
            @settings(max_examples=15 * EFFORT)
            def call(case):
                response = case.call()
                statuses.add(response.status_code)
                assert response.status_code < 500

            with suppress(SkipTest, Unsatisfiable):  # A route without input has no wrong one.
                call()
    assert {200, 422} <= statuses
