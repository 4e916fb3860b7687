"""`reco up`: Prefect, MLflow, the schedules and the API as real processes."""

import signal
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from commands import command, document, environment
from sites import browser, eventually, is_alive
from support import BIN, free_port, planted_events

pytestmark = pytest.mark.slow

SETTINGS = """
models = ["item_knn"]
[data]
events = "events.csv"
[schedule]
timezone = "Asia/Tokyo"
retrain = "* * * * *"
check_live_test = ""
monitor = "0 0 29 2 *"
clean = ""
"""


def test_a_schedule_fires_learns_new_data_and_the_api_serves_it(tmp_path):
    events = planted_events().sort_values("timestamp")
    events[:-100].to_csv(tmp_path / "events.csv", index=False)
    (tmp_path / "reco.toml").write_text(SETTINGS)
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows/__init__.py").write_text("raise SystemExit('the wrong flows')")
    first = document("run", cwd=tmp_path, installed=True)
    events.to_csv(tmp_path / "events.csv", index=False)

    ports = {name: free_port() for name in ("api", "prefect", "mlflow")}
    options = [f"--{name}-port={port}" for name, port in ports.items()]
    up = psutil.Popen(
        [BIN / "reco", "up", *options],
        cwd=tmp_path,
        env=environment(),
        stdout=subprocess.PIPE,
        text=True,
        # Tests that were started in the background would pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def post(name, path, **body):
        url = f"http://127.0.0.1:{ports[name]}{path}"
        return httpx.post(url, json=body, auth=tuple(login.split(":")), timeout=60).json()

    try:
        _, comparison, prefect = addresses = [up.stdout.readline().split()[-1] for _ in ports]
        assert {urlsplit(address).port for address in addresses} == {*ports.values()}
        login = (tmp_path / ".reco/prefect-login").read_text()
        assert httpx.post(f"{prefect}/api/deployments/filter").status_code == 401
        with browser() as chromium:
            page = chromium.new_page(viewport={"width": 1900, "height": 900})
            page.set_default_timeout(120_000)
            page.goto(comparison)
            page.get_by_role("columnheader").get_by_text("ndcg_at_10", exact=True).wait_for()
            page.get_by_role("link", name="item_knn").wait_for()
            page.goto(f"{prefect}/artifacts")
            page.locator("input[type=password]").fill(login)
            page.keyboard.press("Enter")
            for name in ("validation", "leaderboard", "decision"):
                page.get_by_text(f"reco-{name}").first.wait_for()
        assert "is taken" in command("ui", "--port", ports["mlflow"], cwd=tmp_path, status=2).stderr
        earlier = httpx.get(
            f"http://127.0.0.1:{ports['mlflow']}/api/2.0/mlflow/runs/get?run_id={first['run_id']}"
        )
        assert earlier.json()["run"]["info"]["status"] == "FINISHED"
        assert (
            post(
                "prefect", "/api/task_runs/count", task_runs={"name": {"any_": ["train item_knn"]}}
            )
            >= 1
        )

        eventually(lambda: post("api", "/v1/preview", user="u0").get("version") == "2", 400)
        deployments = post("prefect", "/api/deployments/filter")
        retrain = next(one for one in deployments if one["entrypoint"].endswith("retrain"))
        assert len(deployments) == 4
        assert retrain["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
        assert retrain["parameter_openapi_schema"]["properties"]["force"]["type"] == "boolean"
        assert retrain["global_concurrency_limit"]["limit"] == 1
    finally:
        parts = up.children(recursive=True)
        up.send_signal(signal.SIGINT)
        with suppress(psutil.TimeoutExpired):
            up.wait(120)
        left = [part for part in (up, *parts) if is_alive(part)]
        for part in left:
            part.kill()
    assert (up.returncode, left) == (0, [])


def test_a_killed_command_takes_its_servers_with_it(tmp_path):
    ui = psutil.Popen(
        [BIN / "reco", "ui", f"--port={free_port()}"], cwd=tmp_path, stdout=subprocess.PIPE
    )
    try:
        assert ui.stdout.readline().startswith(b"http://127.0.0.1")
        parts = ui.children(recursive=True)
    finally:
        ui.kill()
        ui.communicate()
    assert parts
    eventually(lambda: not any(map(is_alive, parts)), 60)
