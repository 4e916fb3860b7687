"""Live tests and the promotion policy, with a real server."""

import pytest

import reco
from commands import command, document
from reco.data.synthetic import synthetic_shop
from reco.experiments.plan import Design
from reco.experiments.shoppers import Shoppers
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from reco.ops.promotion import BEAT
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from sites import eventually, register, running

pytestmark = pytest.mark.slow


def test_the_policy_promotes_a_better_challenger_and_stops_a_worse_one(tmp_path):
    shop = synthetic_shop(users=1500, items=200)
    data, shoppers = reco.load(shop.events, shop.items), Shoppers(shop)
    (tmp_path / "reco.toml").write_text(
        '[promotion]\npolicy = "live"\nusers = 1000\n[serving]\nexploration = 0.1'
    )
    registry = Registry(Project(tmp_path), "reco")
    tests = LiveTests(registry, Settings.read(tmp_path))
    register(tmp_path, reco.fit("popular", data), "champion")

    def challenge(model):
        """As if it had passed the gate."""
        version = register(tmp_path, model, "challenger")
        assert "not passed the gate" in tests.follow_policy()[0]
        registry.tag(version, BEAT, registry.version("champion").model.recipe)
        assert "has begun" in tests.follow_policy()[0]

    def arms(server):
        return [server.ask(user=f"{n}", k=1)["version"] for n in range(1, 31)]

    sent = []

    def drive(server):
        def post(path, body):
            sent.extend(event["event"] for event in body.get("events", ()))
            return server.ask(path.removeprefix("/v1/"), **body)

        for _ in range(20):
            for _ in range(300):
                shoppers.visit(post)
            if tests.result(tests.latest()).verdict != "inconclusive":
                return

    with running(tmp_path) as server:
        challenge(reco.fit("als", data))
        eventually(lambda: "2" in arms(server))
        with running(tmp_path) as other:
            assert arms(other) == arms(server)
        drive(server)
        assert document("ab", "check", cwd=tmp_path)["champion"] == "2"
        eventually(lambda: set(arms(server)) == {"2"})

        challenge(reco.fit("knowledge", data, require="category = Bath"))
        eventually(lambda: "3" in arms(server))
        drive(server)
        assert "Version 3 did harm" in tests.follow_policy()[0]
        assert set(arms(server)) == {"2"}
        assert "has had one" in tests.follow_policy()[0]

    ended = document("ab", "status", cwd=tmp_path)
    assert (ended["method"], ended["verdict"], ended["running"]) == ("live", "worse", False)
    assert "revenue per user" in ended["other_metrics"]
    history = [entry.outcome for version in registry.versions() for entry in version.history]
    assert sorted(history) == ["promoted", *["test_started"] * 2, *["test_stopped"] * 2]
    experiment = registry.client.get_experiment_by_name("reco").experiment_id
    logged = registry.client.search_runs([experiment], "tags.`reco.ab_method` = 'live'")
    assert [run.data.tags["reco.ab_verdict"] for run in logged] == ["worse", "better"]

    estimate = document("ab", "offpolicy", "--policy", "champion", cwd=tmp_path)
    # So short a log leaves the estimate to chance. tests/serving holds it to the truth.
    assert estimate["arms"]["logged"]["total"] == sent.count("click")
    assert estimate["snips"]["value"] > 0
    started = document(
        "ab", "start", "2", "1", "--share", "9", "--share", "1", "--days", "3", cwd=tmp_path
    )
    assert (started["plan"]["shares"], started["verdict"]) == ([0.9, 0.1], "inconclusive")
    assert "Version 2 was rolled back" in command("rollback", cwd=tmp_path).stderr
    tests.start(["1", "3"], Design())
    assert "stopped by hand" in command("ab", "stop", cwd=tmp_path).stderr


def test_the_demo_shows_a_whole_test_and_leaves_nothing(tmp_path):
    result = document("ab", "demo", "--interleave", cwd=tmp_path)
    assert (result["method"], result["verdict"]) == ("simulation", "better")
    assert not list(tmp_path.iterdir())
