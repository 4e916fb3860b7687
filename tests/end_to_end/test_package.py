"""What an installation gets."""

import json
import sys
from importlib import metadata
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

import reco
from manual import ROOT
from reco.errors import extra_and_its_command


def test_the_wheel_holds_every_file_and_no_flows_of_the_top_level(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    shipped = {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name}
    own = [
        path for path in (ROOT / "reco").rglob("*") if "flows" not in path.relative_to(ROOT).parts
    ]
    files = [path for path in own if path.is_file() and "__pycache__" not in path.parts]
    flows = {f"reco/flows/{path.name}" for path in ROOT.glob("flows/*.py")}
    assert shipped == {str(path.relative_to(ROOT)) for path in files} | flows
    assert {"reco/py.typed", "reco/report/report.html", "reco/feedback/migrations/env.py"} < shipped


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        ({"url": "file:///a.whl"}, "pip install 'reco-flows[dask] @ file:///a.whl'"),
        ({"url": "file:///a", "vcs_info": {"commit_id": "1f"}}, "[dask] @ git+file:///a@1f'"),
        ({"url": "file:///a", "dir_info": {"editable": True}}, "EXTRAS='--extra dask'"),
    ],
)
def test_an_extra_comes_from_where_reco_did(origin, command, monkeypatch):
    installed = SimpleNamespace(read_text=lambda _: json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: installed)
    assert command in extra_and_its_command("dask")


def test_a_missing_driver_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(reco.InputError, match=r"`postgres` extra \(.*install"):
        reco.load("postgresql://127.0.0.1:1/shop")
