"""`reco serve` as real processes."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest
from sqlalchemy import select

import reco
from commands import command, document
from manual import examples
from postgres import new_database
from reco.data.reading.location import Location
from reco.data.synthetic import synthetic_shop
from reco.feedback import tables
from reco.feedback.store import EventStore
from reco.ops.project import Project
from reco.ops.registry import Registry
from sites import eventually, ids, is_alive, register, running, shop_model
from support import BIN, free_port, planted_events

pytestmark = pytest.mark.slow


@contextmanager
def load(job, threads=2, pause=0.005):
    """Repeats a job until the block ends. Gives all its results, and raises its first failure."""
    results, done = [], threading.Event()

    def repeat():
        while not done.wait(pause):
            results.append(job())

    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield results
        finally:
            done.set()
        for future in futures:
            future.result()


def test_round_the_loop_with_the_manuals_examples(tmp_path):
    shop = synthetic_shop(users=500, items=150)
    shop.events.to_csv(tmp_path / "events.csv", index=False)
    shop.items.to_csv(tmp_path / "items.csv", index=False)
    settings = 'models = ["item_knn"]\n[data]\nevents = "events.csv"\nitems = "items.csv"\n'
    (tmp_path / "reco.toml").write_text(settings + examples("placements.md", "toml")[0])
    first = document("run", cwd=tmp_path)
    assert set(first["placements"]) == {"default", "home", "garden"}
    assert all(found["metrics"]["ndcg"]["value"] > 0 for found in first["placements"].values())

    with running(tmp_path) as server:
        for language, program in (("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
            for example in examples("serving.md", language):
                text = example.replace("http://127.0.0.1:8000", server.url).replace(
                    "reco rec", f"{BIN}/reco rec"
                )
                subprocess.run([*program, text], cwd=tmp_path, check=True, capture_output=True)
        exported = pd.read_parquet(tmp_path / "lists.parquet")
        assert exported["user"].nunique() == 500
        assert "7" not in set(exported["item"])

        last = shop.events.iloc[-1]
        twin = {
            "user": int(last["user"]),
            "item": int(last["item"]),
            "timestamp": last["timestamp"].isoformat(),
        }
        clicks = [{"user": f"new{n}", "item": item} for n in range(9) for item in ("9001", "9002")]
        server.ask("events", events=[twin, *clicks])
        erased = "2" if last["user"] != 2 else "3"
        command("erase", erased, cwd=tmp_path)
        with load(lambda: server.ask(user="1")["version"], threads=1, pause=0.2) as versions:
            second = document("run", cwd=tmp_path)
            eventually(lambda: versions[-1] == second["champion"])
        assert (versions[0], second["decision"]["outcome"]) == (first["champion"], "refreshed")
        gone = int((shop.events["user"] == int(erased)).sum())
        assert second["data"]["events"] == len(shop.events) + len(clicks) + 2 - gone
        assert ids(server.ask("preview", history=["9001"]))[0] == "9002"
        assert len(server.http.get("/v1/history?user=new0").json()["items"]) == 2
        served = ids(server.ask("preview", user="1", placement="home"))
    assert ids(document("recommend", "1", "--placement", "home", cwd=tmp_path)) == served
    registry = Registry(Project(tmp_path), "reco")
    assert erased not in registry.load(registry.version("champion")).users.ids

    shop.events.iloc[:-300].to_csv(tmp_path / "events.csv", index=False)
    assert "truncated" in command("validate", cwd=tmp_path, status=2).stderr


def test_the_alias_moves_under_load_and_then_to_a_damaged_version(tmp_path):
    (tmp_path / "reco.toml").write_text('[placements.deals]\nrequire = "price < 5"')
    registry = Registry(Project(tmp_path), "reco")
    with running(tmp_path, "--workers", "2", ready="/healthz") as server:
        assert server.http.get("/readyz").status_code == 503
        eventually(lambda: "no champion yet" in server.http.post("/v1/recommend", json={}).text)
        register(tmp_path, shop_model(), "champion")
        eventually(
            lambda: sum("Serving version 1" in line["message"] for line in server.logged()) == 2
        )

        def problem():
            return server.http.get("/v1/status").json()["problem"] or ""

        with load(lambda: server.ask(user="u0", placement="deals")["version"]) as versions:
            register(tmp_path, shop_model("als"), "champion")
            eventually(lambda: versions[-30:] == ["2"] * 30)
            damaged = registry.version(register(tmp_path, shop_model("ease")))
            next(Path(damaged.source.removeprefix("file://")).rglob("*.npy")).write_bytes(b"junk")
            registry.set_alias("champion", damaged.number)
            eventually(lambda: "Version 3 is not served" in problem())
            register(tmp_path, reco.fit("popular", planted_events()), "champion")
            eventually(lambda: "cannot serve the placement 'deals'" in problem())
        assert set(versions) == {"1", "2"}
        assert "reco_champion_behind 1.0" in server.http.get("/metrics").text
        assert (
            "in use"
            in command(
                "serve", "--port", server.url.rpartition(":")[2], cwd=tmp_path, status=2
            ).stderr
        )

        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        store = EventStore(Location(str(tmp_path / ".reco/events.db")))
        assert len(store.frame(select(tables.lists))) == len(versions)

    away = {
        "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{free_port()}",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    }
    with running(tmp_path, env=away) as server:
        eventually(
            lambda: "cannot be reached" in (server.http.get("/v1/status").json()["problem"] or "")
        )
        assert server.ask(user="u0")["version"] == "2"
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
        eventually(lambda: not any(map(is_alive, children)))


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_after_sigkill_under_load_every_acknowledged_event_is_stored(tmp_path, postgres, kind):
    url = new_database(postgres) if kind == "postgresql" else f"sqlite:///{tmp_path}/store.db"
    numbers = count()
    with running(
        tmp_path, "--workers", "2", env={"RECO_DATABASE_URL": url}, ready="/healthz"
    ) as server:

        def post():
            items = [f"item{next(numbers)}" for _ in range(3)]
            with suppress(httpx.TransportError):
                server.ask("events", events=[{"user": "u0", "item": item} for item in items])
                return items
            return []

        with load(post, threads=4) as batches:
            eventually(lambda: len(batches) > 300)
            server.kill()
    stored = EventStore(Location(url)).events()["item"]
    assert {item for batch in batches for item in batch} <= set(stored)
    assert len(stored) % 3 == 0
    assert len(stored) > 900
