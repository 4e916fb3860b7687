"""The command in an empty folder."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from commands import command, document

pytestmark = pytest.mark.slow

LOAD_IN_MLFLOW = """
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/reco@champion")
print(model.predict(pandas.DataFrame({"user": [1]}), params={"k": 7}).to_json(orient="records"))
"""


def test_films_from_first_run_to_rollback(real_data, tmp_path):
    films, here = real_data / "ml-latest-small", {"cwd": tmp_path}
    ratings = pd.read_csv(films / "ratings.csv").sort_values("timestamp")
    ratings.head(int(0.8 * len(ratings))).to_csv(tmp_path / "early.csv", index=False)
    files = tmp_path / "early.csv", films / "ratings.csv", films / "ratings.csv"
    first, second, third = (
        document("run", f, "--items", films / "movies.csv", "--budget", 10, **here) for f in files
    )

    assert first["decision"]["outcome"] == "promoted"
    assert second["decision"]["outcome"] in ("refreshed", "promoted")
    assert third["decision"]["outcome"] == "unchanged"
    assert first["champion"] != second["champion"] == third["champion"]
    counts = [second["data"][key] for key in ("ok", "events", "users", "items", "rejected")]
    assert counts == [True, 100_836, 610, 9724, 0]
    quality = {row["model"]: row["ndcg_at_10"] for row in second["leaderboard"]}
    assert len(quality) == 8
    assert quality["auto"] == max(quality.values())
    assert max(quality.values()) > 1.5 * quality["popular"]
    assert first["ab"].keys() >= {
        "method",
        "arms",
        "lift",
        "interval",
        "p_value",
        "srm_p_value",
        "verdict",
    }
    assert "unchanged" in Path(third["report"]).read_text()

    listed = document("recommend", 1, "-k", 7, **here)
    assert listed["version"] == second["champion"]
    env = {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/.reco/mlflow.db"}
    env["MLFLOW_ALLOW_PICKLE_DESERIALIZATION"] = "false"
    loaded = subprocess.check_output(
        [sys.executable, "-c", LOAD_IN_MLFLOW], env=os.environ | env, **here
    )
    assert [row["item"] for row in json.loads(loaded)] == [row["item"] for row in listed["items"]]
    asked = "--history", "Toy Story=5,2=no", "--require", "genres = Horror", "--explain"
    scary = document("recommend", *asked, **here)["items"]
    assert any("Toy Story" in row["reason"] for row in scary)
    assert len(document("questions", "-k", 4, **here)["items"]) == 4
    assert 0 < second["stability"]["value"] < 1
    assert "Aliens" in command("similar", "Alien", **here).stdout

    status = document("rollback", **here)
    assert status["champion"] == first["champion"]
    assert [entry["outcome"] for entry in status["history"]][::2] == ["promoted", "rolled_back"]
    assert document("promote", **here)["champion"] == second["champion"]


def test_a_shop_export_as_it_is(real_data, tmp_path):
    result = document(
        "run",
        real_data / "online-retail/online-retail.csv.gz",
        "--models",
        "item_knn",
        cwd=tmp_path,
    )
    assert result["decision"]["outcome"] == "promoted"
    assert (result["data"]["events"], result["data"]["rejected"]) == (406_829, 135_080)
    rejected = pd.read_csv(result["data"]["rejected_file"])
    assert rejected["reason"].value_counts().to_dict() == {"no user": 135_080}
    assert rejected["line"][0] == 624


def test_the_demo_is_quiet_complete_and_stays_in_its_folder(tmp_path):
    project, home = tmp_path / "project", tmp_path / "home"
    (project / "flows").mkdir(parents=True)
    (project / "flows/__init__.py").write_text("raise SystemExit('the wrong flows')")
    home.mkdir()
    here = {"cwd": project, "env": {"HOME": str(home)}, "installed": True}

    done = command("demo", **here)
    assert "synthetic" in done.stdout
    assert len(done.stderr.splitlines()) < 25
    assert not any(word in done.stderr for word in ("WARNING", "INFO", "Warning", "it/s"))
    assert {path.name for path in project.iterdir()} == {".reco", "flows"}
    assert not list(home.iterdir())
    with closing(sqlite3.connect(project / ".reco/prefect/prefect.db")) as prefect:
        states = prefect.execute("SELECT state_type FROM flow_run").fetchall()
        tasks = dict(prefect.execute("SELECT name, state_type FROM task_run"))
    assert states == [("COMPLETED",)] * 8
    assert tasks["train als"] == tasks["write the report"] == "COMPLETED"

    suggested = next(line for line in done.stdout.splitlines() if "reco recommend" in line).split()
    assert {row["source"] for row in document(*suggested[1:], **here)["items"]} == {"model"}
    assert document("ab", "simulate", cwd=project)["verdict"] == "better"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.csv"], "absent.csv"),
        (["run", "one.csv"], "only one user"),
        (["run", "one.csv", "--models", "alss"], "Did you mean 'als'"),
        (["validate", "two.csv"], "--column user=NAME"),
        (["validate", "one.csv", "--query", "SELECT 1"], "no database"),
        (["recommend", "1"], "no champion yet"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(tmp_path, arguments, message):
    (tmp_path / "one.csv").write_text("user,item\n1,a\n1,b\n")
    (tmp_path / "two.csv").write_text("user_id,customer_id,item\n1,1,a\n")
    done = command(*arguments, cwd=tmp_path, status=2)
    assert message in done.stderr
    assert not done.stdout
