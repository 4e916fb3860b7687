"""Promotion policies, monitoring and the batch export."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import update

from reco.feedback import tables
from reco.ops import promotion
from reco.ops.feedback import open_store
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from support import planted_events

pytestmark = pytest.mark.slow

EVENTS = planted_events().sort_values("timestamp")


def artifact(key):
    from prefect.artifacts import Artifact

    return Artifact.get(key).data


def test_under_the_manual_policy_a_better_recipe_waits_while_the_champion_stays_fresh(shop):
    manual = {"promotion": {"policy": "manual"}}
    assert shop.outcome("popular", events=EVENTS[:-100], **manual) == ("promoted", "popular")
    summary = shop.run("item_knn", **manual)
    assert (summary.decision.outcome, summary.decision.awaiting) == ("refreshed", True)
    assert "reco promote" in summary.decision.reason
    assert promotion.promote(shop.registry).model.kind == "item_knn"
    assert "Verdict: item_knn is" in artifact("reco-replay")


def test_under_the_live_policy_a_run_starts_a_test_that_retraining_leaves_alone(
    shop, flows, monkeypatch, tmp_path
):
    monkeypatch.setenv("RECO_DATABASE_URL", f"sqlite:///{tmp_path}/events.db")
    live = {"promotion": {"policy": "live", "share": 0.2}}
    shop.run("popular", events=EVENTS[:-100], **live)
    shop.run("item_knn", events=EVENTS[:-100], **live)
    settings = shop.settings(None, **live)
    tests = LiveTests(shop.registry, settings)
    plan = tests.latest().plan
    assert (plan.versions, plan.shares) == (("1", "2"), (0.8, 0.2))

    assert shop.outcome("item_knn", **live) == ("refreshed", "popular")
    assert tests.latest() == (plan, None, None)
    with open_store(Project(), settings).engine.begin() as connection:
        overdue = plan.model_copy(update={"days": 1e-9}).model_dump_json()
        connection.execute(update(tables.experiments).values(plan=overdue))
    assert "deadline without a win" in flows.check_live_test(settings)
    assert "deadline" in artifact("reco-live-test")
    assert shop.registry.version("champion").model.kind == "popular"

    tests.start(["champion", "2"], settings.promotion, automatic=True)
    promotion.promote(shop.registry, "2")
    promotion.rollback(shop.registry)
    assert "rolled back" in tests.follow_policy()[0]


@pytest.fixture
def webhook():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_a_breach_notifies_and_retrains_and_a_stable_stream_does_neither(shop, flows, webhook):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    url, bodies = webhook
    CustomWebhookNotificationBlock(name="alerts", url=url, json_data={"text": "{{body}}"}).save(
        "alerts"
    )
    stated = {"monitor": {"retrain": True, "notify": "custom-webhook/alerts"}}
    shop.run("item_knn", events=EVENTS[:-150])
    calm = flows.monitor(shop.settings(["item_knn"], **stated))
    quality = next(signal for signal in calm.signals if signal.name.startswith("NDCG"))
    assert (calm.breaches, calm.retrained, bodies, quality.value > 0.3) == ([], None, [], True)

    rush = EVENTS[-150:].assign(user=[f"new{n}" for n in range(150)])
    found = flows.monitor(shop.settings(["item_knn"], pd.concat([EVENTS, rush]), **stated))
    assert "share of events with new users" in found.breaches
    assert found.retrained == "refreshed"
    assert "new users" in bodies[0]
    assert "breach" in artifact("reco-monitoring")
    assert any(run.data.metrics.get("events_in_a_week") == 318 for run in shop.mlflow_runs())

    Path("reco.toml").write_text(f'name = "{shop.name}"')
    try:
        assert flows.export("lists.csv", k=3) == len(pd.read_csv("lists.csv")) == 3 * 390
    finally:
        Path("reco.toml").unlink()
