"""The compose file: what it names, and its whole topology as real processes."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from compose import ROOT, Compose, resolved
from sites import eventually

SAVE_BLOCK = """
import sys
from prefect.blocks.notifications import CustomWebhookNotificationBlock as Hook
Hook(name="alerts", url=sys.argv[1], json_data={"text": "{{body}}"}).save("alerts")
"""


def test_it_names_only_what_exists_and_is_pinned_unprivileged_and_on_loopback():
    kept = {
        line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line[:1] == "!"
    }
    for name, service in resolved()["services"].items():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(Path(v["source"]).exists() for v in service["volumes"] if v["type"] == "bind")
        assert ("healthcheck" in service) == (name != "secrets")
        images, users = [service.get("image")], [service.get("user")]
        if build := service.get("build"):
            recipe = Path(build["context"], build["dockerfile"]).read_text()
            images, users = (
                re.findall(rf"^{word} (.+)", recipe, re.M) for word in ("FROM", "USER")
            )
            copied = {
                path
                for line in re.findall(r"^COPY (.+) \S+$", recipe, re.M)
                for path in line.split()
            }
            assert "uv.lock" in copied <= kept
            assert all((ROOT / path).exists() for path in copied)
        assert all(re.search(r":\d+\.\d+", image) for image in images)
        assert users[-1] not in (None, "root")
    assert resolved(ROOT)["volumes"]["state"]["name"] != resolved()["volumes"]["state"]["name"]
    assert not list((ROOT / "mlflow").rglob("*.py"))


@pytest.mark.slow
def test_it_ends_with_a_served_demo_champion_behind_generated_secrets(tmp_path, webhook):
    with Compose(tmp_path) as stack:
        stack.up()
        secrets = [stack.secret(name) for name in ("api-key", "prefect", "database")]
        assert len(set(secrets)) == 3

        ask = {"url": f"{stack.url('api')}/v1/recommend", "json": {"k": 3}}
        assert httpx.post(**ask).status_code == 401
        answer = httpx.post(**ask, headers={"Authorization": f"Bearer {secrets[0]}"}).json()
        assert (answer["version"], len(answer["items"])) == ("1", 3)
        assert list((tmp_path / "artifacts").rglob("manifest.json"))

        # Other containers call MLflow by its service's name.
        models = f"{stack.url('mlflow')}/api/2.0/mlflow/registered-models/search"
        assert "reco-demo" in httpx.get(models, headers={"Host": "mlflow:5000"}).text
        assert httpx.get(models, headers={"Host": "elsewhere.test"}).status_code == 403

        assert httpx.post(f"{stack.url('prefect')}/api/deployments/filter").status_code == 401
        with httpx.Client(base_url=f"{stack.url('prefect')}/api", auth=("reco", secrets[1])) as api:
            assert api.post("/deployments/count").json() == 4
            job = api.get("/deployments/name/reco-retrain/reco-demo").json()["id"]

            def retrain(force):
                body = {"parameters": {"force": force}}
                run = api.post(f"/deployments/{job}/create_flow_run", json=body).json()["id"]
                return f"/flow_runs/{run}"

            def state(run):
                return api.get(run).json()["state_type"]

            # A job that is killed, as for want of memory, is told of and frees its turn.
            env = stack.variables("runner")
            subprocess.run([sys.executable, "-c", SAVE_BLOCK, webhook[0]], env=env, check=True)
            settings = stack.project / "reco.toml"
            settings.write_text(f'notify = "custom-webhook/alerts"\n{settings.read_text()}')
            run = retrain(force=True)
            eventually(lambda: list(stack.project.glob(".reco/jobs/*")))
            for child in psutil.Process(stack.process("runner").pid).children(recursive=True):
                child.kill()
            assert "the job retrain of 'reco-demo' failed" in eventually(lambda: webhook[1])[0]
            assert state(run) == "CRASHED"
            run = retrain(force=False)
            eventually(lambda: state(run) == "COMPLETED", pause=1)
            assert len(webhook[1]) == 1

            run = retrain(force=True)
            eventually(lambda: state(run) == "RUNNING")
            api.post(f"{run}/set_state", json={"state": {"type": "CANCELLING"}})
            eventually(lambda: state(run) == "CANCELLED")
            assert "failed. It was cancelled." in eventually(lambda: webhook[1][1:])[0]

        stack.start("secrets")
        stack.wait_for("secrets")
        assert stack.secret("api-key") == secrets[0]
    assert not any(one in log.read_text() for log in tmp_path.glob("*.log") for one in secrets)
