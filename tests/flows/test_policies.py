"""Promotion policies, and the other flows that run unattended."""

from pathlib import Path

import httpx
import pandas as pd
import pytest
from sqlalchemy import update

from reco import InputError
from reco.feedback import tables
from reco.ops import promotion
from reco.ops.cleaning import clean
from reco.ops.feedback import open_store
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from sites import SCRIPT, browser
from support import free_port, planted_events, planted_items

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


def test_a_breach_notifies_and_retrains_and_a_stable_stream_does_neither(shop, flows, webhook):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    url, bodies = webhook
    CustomWebhookNotificationBlock(name="alerts", url=url, json_data={"text": "{{body}}"}).save(
        "alerts"
    )
    stated = {"monitor": {"retrain": True}, "notify": "custom-webhook/alerts"}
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
    assert any(run.data.metrics.get("events_in_a_week", 0) > 300 for run in shop.mlflow_runs())

    to = {"export": {"out": "lists.csv", "k": 3}}
    assert flows.export(shop.settings(None, **to)) == len(pd.read_csv("lists.csv")) == 3 * 390


def test_prefect_is_told_no_password_and_lets_no_stranger_in(shop, flows, monkeypatch):
    from prefect import get_client

    away = f"me:s3cr3t@127.0.0.1:{free_port()}"
    settings = shop.settings(None, export={"out": f"postgresql://{away}/shop"})
    for name in ("USERNAME", "PASSWORD"):
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", "")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{away}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    state = flows.export(settings, return_state=True)
    assert "failed with exception" in state.message
    with get_client(sync_client=True) as client:
        assert (
            "s3cr3t" not in client.read_flow_run(state.state_details.flow_run_id).model_dump_json()
        )
        assert httpx.post(f"{client.api_url}flow_runs/filter").status_code == 401


def test_unattended_jobs_retry_what_may_pass_and_tell_of_a_failure(
    shop, flows, webhook, monkeypatch
):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    from reco.flows import scheduled

    url, bodies = webhook
    CustomWebhookNotificationBlock(name="failures", url=url, json_data={"text": "{{body}}"}).save(
        "failures"
    )
    troubles = [ConnectionRefusedError("away"), InputError("The export looks truncated."), None]

    def pipeline(*_):
        raise troubles.pop(0)

    monkeypatch.setattr(scheduled, "RETRY_SECONDS", [0.1] * 3)
    monkeypatch.setattr(scheduled, "pipeline", pipeline)
    monkeypatch.setattr(
        scheduled.Settings,
        "read",
        lambda **_: shop.settings(None, notify="custom-webhook/failures"),
    )
    with pytest.raises(InputError):
        scheduled.retrain()
    assert troubles == [None]
    assert f"the job retrain of '{shop.name}' failed. The export looks truncated." in bodies[0]


def test_the_report_and_the_next_run_outlive_a_clean_up(shop):
    planted_items().assign(title=SCRIPT).to_csv("odd.csv", index=False)
    for events in (EVENTS[:-100], EVENTS):
        summary = shop.run("item_knn", "popular", events=events, items="odd.csv")
    settings = shop.settings(None, keep={"runs": 1})
    assert clean(shop.registry, settings)["runs"] >= 1
    assert [
        len(list((Project().state / name).iterdir())) for name in ("runs", "data", "cache")
    ] == [1, 1, 1]
    with browser() as chromium:
        page, requests = chromium.new_page(), []
        page.on("request", requests.append)
        page.goto(Path(summary.report).as_uri())
        assert page.locator("h1").inner_text().startswith("Refreshed: version 2")
        assert f"Because you liked {SCRIPT}" in page.locator(".samples").inner_text()
        assert "Over the last 2 runs" in page.locator("h2").all_inner_texts()
        assert (len(requests), page.locator("script").count()) == (1, 0)
    assert shop.outcome("item_knn", "popular", items="odd.csv") == ("unchanged", "item_knn")
