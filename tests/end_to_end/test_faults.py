"""Kills, rivals, a full disk and lost servers, against PostgreSQL, MLflow and Prefect."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import httpx
import pytest
from mlflow import MlflowClient

from commands import document
from compose import Compose
from forking import forking
from sites import eventually
from support import lacking, planted_events

pytestmark = pytest.mark.slow

EVENTS = planted_events().sort_values("timestamp")
STAGES = {
    "read": "reco.ops.run.Run.keep",
    "check": "reco.ops.checks.validate",
    "split": "reco.ops.run.split",
    "tune": "reco.ops.run.Run.keep_tuning",
    "train": "numpy.save",
    "evaluate": "reco.flows.models.gather_evidence",
    "log": "reco.ops.tracking.Tracker.log_candidate",
    "upload": "mlflow.MlflowClient.log_artifacts",
    "register": "mlflow.MlflowClient.create_model_version",
    "promote": "reco.ops.registry.Registry.set_alias",
    "replay": "reco.flows.experiments.replay_test",
    "report": "reco.flows.whole.report_page",
}
numbers = count()


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Compose(tmp_path_factory.mktemp("stack")) as stack:
        stack.up("mlflow", "prefect")
        yield stack


@pytest.fixture(scope="module")
def run(stack):
    impatient = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "PREFECT_CLIENT_MAX_RETRIES": "0"}
    with forking(stack.variables("runner") | impatient) as run:
        yield run


class Shop:
    """A project with a champion, and with data that has grown since."""

    def __init__(self, run, home, folder=None):
        self.name, self.folder, self._run = f"shop{next(numbers)}", folder or home, run
        self._events, self._left = home / "events.csv", 200
        self._settings = f'name = "{self.name}"\ndata.events = "{self._events}"\n'
        self.grow()

    def grow(self, models='["item_knn"]'):
        self._left -= 10
        EVENTS[: -self._left].to_csv(self._events, index=False)
        write = (
            f"Path('reco.toml').write_text({f'{self._settings}models = {models}'!r}); sys.exit()"
        )
        self("--help", after="reco.cli.spare_the_collector", fault=write)

    def __call__(self, *arguments, **fault):
        return self._run(*arguments, cwd=self.folder, **fault)

    def ask(self, *arguments):
        done = self(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def shop(run, tmp_path):
    shop = Shop(run, tmp_path)
    assert shop.ask("run")["champion"] == "1"
    shop.grow()
    return shop


def test_a_kill_at_any_stage_loses_nothing_and_the_next_run_tidies_up(stack, shop):
    client = MlflowClient(stack.url("mlflow"), stack.url("mlflow"))
    shop.grow('[{ kind = "auto", trials = 2 }, "item_knn"]')
    said = ""
    for stage, point in STAGES.items():
        killed = shop("run", after=point)
        said += killed.stderr
        assert killed.returncode == -9, (stage, killed.stderr)
        listed = shop.ask("recommend", "u0")
        assert listed["items"][0]["item"].startswith("western"), stage
        assert (listed["version"] == "1") == (stage not in ("promote", "replay", "report"))
    assert said.count("Tuning for") == 1
    assert said.count("was cut short") == len(STAGES) - 1

    champion, status = shop.ask("run")["champion"], shop.ask("status")
    assert (status["previous"], status["champion"]) == ("1", champion)
    assert status["challenger"] not in ("1", champion)
    experiment = client.get_experiment_by_name(shop.name).experiment_id
    assert {one.info.status for one in client.search_runs([experiment])} == {"FINISHED", "KILLED"}
    uploads = list((stack.folder / "artifacts" / experiment).rglob("MLmodel"))
    assert len(uploads) == len(client.search_model_versions(f"name = '{shop.name}'"))
    with httpx.Client(base_url=stack.url("prefect"), auth=("reco", stack.secret("prefect"))) as api:
        for kind in ("flow_runs", "task_runs"):
            running = {kind: {"state": {"type": {"any_": ["RUNNING"]}}}}
            ask = {"url": f"/api/{kind}/count", "json": running}
            eventually(lambda ask=ask: api.post(**ask).json() == 0, 30)


def test_damaged_copies_of_data_fits_and_models_are_made_again(shop):
    before = shop.ask("recommend", "u0")
    assert shop("run", after=STAGES["evaluate"]).returncode == -9
    damaged = list((shop.folder / ".reco").rglob("*.npy"))
    assert {path.relative_to(shop.folder).parts[1] for path in damaged} == {
        "data",
        "cache",
        "models",
    }
    for path in damaged:
        path.write_bytes(path.read_bytes()[:-8] + b"garbage!")
    assert shop.ask("recommend", "u0") == before
    assert shop.ask("run")["champion"] == "2"


def test_a_restored_backup_reports_monitors_cleans_and_runs_on(stack, run, tmp_path):
    embedded = {"MLFLOW_TRACKING_URI": "", "RECO_DATABASE_URL": ""}
    shop = Shop(partial(run, env=embedded), tmp_path, tmp_path / "first")
    shop.ask("run")
    before = shop.ask("recommend", "u0")
    backup = shutil.ignore_patterns("cache", "data", "models", "serving")
    shutil.copytree(
        shop.folder,
        restored := tmp_path / "with space & more",
        ignore=lambda folder, names: backup(folder, names) if folder.endswith(".reco") else (),
    )
    shutil.rmtree(shop.folder)
    shop.folder = restored
    assert shop.ask("recommend", "u0") == before
    assert "Promoted" in Path(shop.ask("report")["report"]).read_text()
    assert shop.ask("monitor")["champion"] == "1"
    shop.grow()
    assert shop.ask("run")["champion"] == "2"
    assert shop.ask("clean")["versions"] == 0
    assert shop.ask("rollback")["champion"] == "1"
    assert not (tmp_path / "first").exists()


@pytest.mark.parametrize(("server", "stage"), [("mlflow", "upload"), ("postgres", "log")])
def test_a_server_that_goes_away_fails_the_run_and_leaves_no_half_version(
    stack, shop, server, stage
):
    def go_away():
        eventually((shop.folder / "now").exists)
        stack.kill(server)
        (shop.folder / "now").unlink()

    wait = "Path('now').touch()\nwhile Path('now').exists(): __import__('time').sleep(0.05)"
    with ThreadPoolExecutor(1) as pool:
        pool.submit(go_away)
        try:
            failed = shop("run", after=STAGES[stage], fault=wait)
        finally:
            stack.start(server)
            stack.wait_for(server)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("Error: A server is away"), failed.stderr
    assert stack.secret("database") not in failed.stderr
    client = MlflowClient(stack.url("mlflow"), stack.url("mlflow"))
    assert len(client.search_model_versions(f"name = '{shop.name}'")) == 1
    assert shop.ask("run")["champion"] == "2"


def test_a_full_disk_fails_the_run_and_leaves_the_champion(stack, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o size=16m disk {disk} && exec "$@"'
    on_a_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "-"]
    if subprocess.call(["env", *on_a_small_disk, "true"]):
        lacking("A way to mount a small disk")
    embedded = {"MLFLOW_TRACKING_URI": "", "RECO_DATABASE_URL": ""}
    with forking(stack.variables("runner") | embedded, on_a_small_disk) as run:
        shop = Shop(run, tmp_path, disk)
        shop.ask("run")
        shop.grow()
        for point in (STAGES["split"], STAGES["log"], "reco.ops.pyfunc.save_pyfunc"):
            failed = shop("run", after=point, fault="fill('ballast')")
            assert failed.returncode == 1
            assert "disk is full" in failed.stderr.splitlines()[-1], failed.stderr
            free = {"after": "reco.cli.spare_the_collector", "fault": "os.unlink('ballast')"}
            assert json.loads(shop("recommend", "u0", "--json", **free).stdout)["version"] == "1"
        assert shop.ask("run")["champion"] == "2"


def test_only_one_of_two_runs_against_one_server_promotes(stack, tmp_path):
    def race(name):
        (folder := tmp_path / name).mkdir()
        EVENTS.to_csv(folder / "events.csv", index=False)
        arguments = "run", "events.csv", "--models", "item_knn"
        return document(*arguments, cwd=folder, env=servers, installed=True)

    servers = stack.variables("runner")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(race, "ab"))
    assert [result["decision"]["outcome"] for result in results].count("promoted") == 1
    assert results[0]["comparison"].startswith(stack.url("mlflow"))
    assert not list(tmp_path.glob("*/.reco/mlflow.db")) + list(tmp_path.glob("*/.reco/prefect"))
