"""The command on data as people have it."""

import json

import pandas as pd
import pytest
import sqlalchemy

from commands import command, document
from postgres import PASSWORD
from support import planted_events, planted_items

pytestmark = pytest.mark.slow


def test_init_writes_settings_that_run_as_they_are_and_uncommented(tmp_path):
    events = pd.concat([planted_events(), planted_events().assign(timestamp=1_750_000_000)])
    events = events.assign(kind="Add to cart", rating=4).rename(columns={"user": 'the "who"'})
    events.to_csv(tmp_path / "it's.csv", sep=";", index=False, encoding="utf-16")
    planted_items().to_excel(tmp_path / "items.xlsx", index=False)
    options = ["--column", 'user=the "who"', "--column", "event=kind", "--encoding", "utf-16"]
    arguments = "init", "it's.csv", "--items", "items.xlsx", "--set", "scale=[1, 5]", *options

    shown = command(*arguments, cwd=tmp_path).stdout
    for part in ("4,800 events", "Sparsity", "add to cart", "genre (category)", "repeats = true"):
        assert part in shown
    assert "--force" in command(*arguments, cwd=tmp_path, status=2).stderr
    first = document("validate", cwd=tmp_path)
    assert (first["ok"], first["events"]) == (True, 4800)

    settings = tmp_path / "reco.toml"
    lines = settings.read_text().splitlines()
    switches = ("# name", "# models", "# weights", "# like_from", "# [[", "# type", "# min_value")
    settings.write_text("\n".join(n[2:] if n.startswith(switches) else n for n in lines))
    second = document("validate", cwd=tmp_path)
    assert second["fingerprint"] == first["fingerprint"]
    assert len(second["checks"]) == len(first["checks"]) + 1

    settings.write_text(f'{settings.read_text()}\n[placements.deals]\nrequire = "genr = horror"')
    refused = command("validate", "--json", cwd=tmp_path, status=2)
    assert "Did you mean 'genre'" in refused.stderr
    third = json.loads(refused.stdout)
    failed = [check["name"] for check in third["checks"] if not check["passed"]]
    assert (third["ok"], failed) == (False, ["placement deals"])


def test_a_password_is_stored_and_shown_nowhere_and_the_project_can_move(postgres, tmp_path):
    engine = sqlalchemy.create_engine(postgres.replace(":", "+psycopg:", 1))
    planted_events().to_sql("clicks", engine, index=False, if_exists="replace")
    project = tmp_path / "first"
    project.mkdir()
    here = {"cwd": project, "env": {"RECO_DEBUG": "1"}, "installed": True}
    runs = [command("run", postgres, "--table", "clicks", "--models", "item_knn", **here)]
    runs.append(command("run", postgres + "x", cwd=project, status=2, installed=True))
    assert "promoted" in runs[0].stdout
    assert "does not exist" in runs[1].stderr
    assert not any(PASSWORD in done.stdout + done.stderr for done in runs)
    stored = [path for path in project.rglob("*") if path.is_file()]
    assert not [path for path in stored if PASSWORD.encode() in path.read_bytes()]

    assert (project / ".reco").stat().st_mode & 0o077 == 0

    moved = project.rename(tmp_path / "moved 100%25?")
    assert document("recommend", "u0", cwd=moved)["items"][0]["item"].startswith("western")
    assert [path.name for path in tmp_path.iterdir()] == [moved.name]
