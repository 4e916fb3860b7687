"""The installed command against Prefect and MLflow servers that two folders share."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from support import BIN, command, document, free_port, planted_events, server

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """MLflow runs with the settings of its image, in a folder that stands in for the volume."""
    home, mlflow, prefect = tmp_path_factory.mktemp("servers"), free_port(), free_port()
    lines = (ROOT / "mlflow/server.env").read_text().replace("/data", str(home)).splitlines()
    settings = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    settings |= {"MLFLOW_HOST": "127.0.0.1", "MLFLOW_PORT": str(mlflow)}
    urls = {
        "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{mlflow}",
        "PREFECT_API_URL": f"http://127.0.0.1:{prefect}/api",
    }
    quiet = {"PREFECT_HOME": str(home), "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    start_prefect = [BIN / "prefect", "server", "start", "--no-ui", "--port", str(prefect)]
    with (
        server([BIN / "mlflow", "server"], f"{urls['MLFLOW_TRACKING_URI']}/health", home, settings),
        server(start_prefect, f"{urls['PREFECT_API_URL']}/health", home, quiet),
    ):
        yield urls | {"PREFECT_HOME": str(home / "client")}


def test_folders_share_one_champion_and_only_one_of_two_runs_promotes(servers, tmp_path):
    folders = [tmp_path / name for name in ("first", "second", "reader")]
    for folder in folders:
        folder.mkdir()
        planted_events().to_csv(folder / "events.csv", index=False)

    def run(folder, model):
        return document("run", "events.csv", "--models", model, cwd=folder, env=servers)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, folders, ["item_knn", "item_knn"]))
    assert [result["decision"]["outcome"] for result in results].count("promoted") == 1
    assert not list(tmp_path.glob("*/.reco/mlflow.db")) + list(tmp_path.glob("*/.reco/prefect"))

    reader = {"cwd": folders[2], "env": servers}
    command("demo", **reader)
    listed = document("recommend", "u0", **reader)
    assert listed["version"] == results[0]["champion"]
    assert listed["items"][0]["item"].startswith("western")

    count = urllib.request.Request(f"{servers['PREFECT_API_URL']}/flow_runs/count", method="POST")
    with urllib.request.urlopen(count) as answer:
        assert json.load(answer) >= 18


def test_a_server_that_is_down_gives_a_message(tmp_path):
    env = {
        "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    }
    assert "127.0.0.1" in command("status", cwd=tmp_path, env=env, status=1).stderr


def test_compose_names_only_what_exists_and_pins_the_locked_mlflow():
    service = COMPOSE["services"]["mlflow"]
    assert (ROOT / service["env_file"]).is_file()
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    pin = (ROOT / service["build"] / "Dockerfile").read_text().split("mlflow==")[1].split()[0]
    assert f'name = "mlflow"\nversion = "{pin}"' in (ROOT / "uv.lock").read_text()
    assert not list((ROOT / "mlflow").rglob("*.py"))
