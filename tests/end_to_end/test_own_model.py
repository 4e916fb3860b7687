"""The example of a model in a package of one's own, found through its entry point."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from commands import command, document
from support import planted_events

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/own_model"
SETTINGS = """
data.events = "events.csv"
models = [{ kind = "auto", trials = 10 }, { kind = "weighted", parts = ["shared_taste", "als"] }]
"""


def installed(folder, points):
    """The environment in which the example counts as installed."""
    (about := folder / "site/shared_taste-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: shared-taste\nVersion: 1.0\n")
    lines = (f"{name} = {target}" for name, target in points.items())
    (about / "entry_points.txt").write_text("\n".join(["[reco.models]", *lines]))
    return {"PYTHONPATH": os.pathsep.join(map(str, [about.parent, EXAMPLE]))}


@pytest.fixture
def env(tmp_path):
    stated = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())
    return installed(tmp_path, stated["project"]["entry-points"]["reco.models"])


def test_it_joins_the_pipeline_the_tuner_and_the_hybrids(tmp_path, env):
    planted_events(users=600).to_csv(tmp_path / "events.csv", index=False)
    (tmp_path / "reco.toml").write_text(SETTINGS)
    result = document("run", cwd=tmp_path, env=env, installed=True)
    blend = next(row for row in result["leaderboard"] if row["model"] == "weighted")
    assert blend["ndcg_at_10"] > 0.2
    tuning = json.loads(Path(result["report"]).with_name("tuning.json").read_text())
    assert "shared_taste" in {attempt["model"]["kind"] for attempt in tuning["attempts"]}


def test_it_joins_the_contract_suite(env):
    suite = ["pytest", "-q", "-p", "no:cacheprovider", "tests/contract/test_every_model.py"]
    done = subprocess.run(
        [sys.executable, "-m", *suite, "-k", "shared_taste"],
        cwd=ROOT,
        env=os.environ | env | {"PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout  # With no test chosen it would be 5.


def test_it_cannot_take_the_name_of_another(tmp_path):
    (tmp_path / "reco.toml").write_text('models = ["als"]')
    env = installed(tmp_path, {"als": "shared_taste:SharedTaste"})
    refused = command("status", cwd=tmp_path, env=env, status=2, installed=True)
    assert "no other model" in refused.stderr
