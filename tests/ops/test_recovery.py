"""Moves of the aliases that are cut short, clean-up, and which failures are worth a retry."""

import errno
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import alembic.command
import pytest
from mlflow.store.db.utils import _get_alembic_config

import reco
from reco.data.reading.location import Location
from reco.experiments.plan import Design
from reco.feedback.store import EventStore
from reco.ops import lease, promotion
from reco.ops.cleaning import clean
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.ops.transient import is_transient
from sites import register, shop_model
from support import free_port

pytestmark = pytest.mark.slow

KILLED_BETWEEN_TWO_MOVES = """
import os
from reco.ops import promotion, project, registry
move = registry.Registry.set_alias
registry.Registry.set_alias = lambda *arguments: (move(*arguments), os.kill(os.getpid(), 9))
promotion.promote(registry.Registry(project.Project(), "reco"))
"""


@pytest.fixture
def registry(tmp_path):
    for alias in ("previous", "champion", "challenger"):
        register(tmp_path, shop_model(), alias)
    return Registry(Project(tmp_path), "reco")


def test_a_promotion_that_was_killed_is_finished_before_a_rollback(registry, monkeypatch):
    monkeypatch.setattr(lease, "STALE_SECONDS", 0.2)
    done = subprocess.run(
        [sys.executable, "-c", KILLED_BETWEEN_TWO_MOVES], cwd=registry.project.folder
    )
    assert done.returncode == -9
    assert registry.aliases() == {"champion": "3", "challenger": "3", "previous": "1"}
    assert promotion.rollback(registry)[0].number == "2"


def test_whoever_has_lost_the_lock_moves_nothing(registry):
    with registry.lock() as move:
        registry.client.rename_registered_model("reco (lock)", "taken for dead")
        with pytest.raises(RuntimeError, match="lost"):
            move({"champion": "3"})
    assert registry.aliases()["champion"] == "2"


def test_cleaning_spares_what_has_an_alias_or_is_in_a_test(registry):
    for _ in range(4):
        register(registry.project.folder, shop_model())
    settings = Settings.of({"keep": {"versions": 1}})
    LiveTests(registry, settings).start(["2", "4"], Design())
    registry.record("5", "promoted", "Once.")
    assert [clean(registry, settings)["versions"] for _ in range(2)] == [2, 0]
    versions = registry.versions()
    assert [v.number for v in versions if registry.opens(v)] == ["1", "2", "3", "4", "7"]
    assert [Path(v.source.removeprefix("file://")).exists() for v in versions[4:]] == [
        False,
        False,
        True,
    ]
    assert versions[4].history[0].reason == "Once."
    with pytest.raises(reco.InputError, match="cleaned up"):
        promotion.promote(registry, "5")


def test_a_deletion_that_was_cut_short_is_finished_whatever_is_kept_now(registry):
    number = register(registry.project.folder, shop_model())
    registry.tag(number, "retired", "true")
    assert clean(registry, Settings.of({"keep": {"versions": 10}}))["versions"] == 0
    files = [Path(version.source.removeprefix("file://")) for version in registry.versions()]
    assert [folder.exists() for folder in files] == [True, True, True, False]


def test_a_version_that_is_cleaned_up_during_its_promotion_is_not_promoted(registry, monkeypatch):
    number, settings = register(registry.project.folder, shop_model()), {"keep": {"versions": 1}}
    register(registry.project.folder, shop_model())
    monkeypatch.setattr(registry, "load", lambda *_, **__: clean(registry, Settings.of(settings)))
    with pytest.raises(reco.InputError, match="just been cleaned up"):
        promotion.promote(registry, number)
    assert registry.alias("champion") == "2"


def test_an_older_mlflows_registry_is_migrated_and_a_newer_ones_refused(registry, tmp_path):
    def copy(name):
        shutil.copytree(registry.project.state, tmp_path / name / ".reco")
        (tmp_path / name / ".reco/mlflow.version").write_text(name)
        return Project(tmp_path / name)

    older, newer = copy("older"), copy("newer")
    config = _get_alembic_config(older.embedded_registry)
    alembic.command.downgrade(config, "-1")
    assert Registry(older, "reco").aliases() == registry.aliases()
    assert list(older.state.glob("mlflow-before-*.db"))
    with closing(sqlite3.connect(newer.state / "mlflow.db")) as store, store:
        store.execute("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(reco.InputError, match="newer MLflow"):
        Registry(newer, "reco")


def test_only_a_server_that_is_away_is_worth_a_retry(tmp_path, postgres, monkeypatch):
    def failure(job):
        with pytest.raises(Exception, match=r".") as raised:
            job()
        return raised.value

    away = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{away}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert is_transient(failure(Registry(Project(tmp_path), "reco").aliases))
    with socket.create_server(("127.0.0.1", 0)) as rude:
        threading.Thread(target=lambda: rude.accept()[0].close()).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{rude.getsockname()[1]}")
        assert is_transient(failure(Registry(Project(tmp_path), "reco").aliases))
    assert is_transient(failure(lambda: EventStore(Location(f"postgresql://{away}/shop"))))
    assert not is_transient(
        failure(lambda: EventStore(Location(postgres.replace("s3cr3t", "wrong"))))
    )
    assert not is_transient(failure(lambda: reco.load(tmp_path / "absent.csv")))
    assert not is_transient(OSError(errno.ENOSPC, "No space left on device"))
