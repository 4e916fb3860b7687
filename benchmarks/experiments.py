"""Ten million impressions through the analysis, and then the error rates of large simulations."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
import pandas as pd

from reco.data.reading.location import Location
from reco.data.reading.settings import Source
from reco.experiments.outside_logs import analyse_log
from reco.experiments.plan import Plan
from reco.feedback import tables
from reco.feedback.live_tests import LiveTest
from reco.feedback.store import EventStore, now
from reco.ops.live_results import live_result
from reco.ops.settings import Settings

USERS, CLICK_RATE = 100_000, 0.03


def write_file(folder: Path, impressions: int) -> None:
    rng = np.random.default_rng(0)
    users = rng.integers(USERS, size=impressions)
    clicks = (rng.random(impressions) < CLICK_RATE).astype(int)
    log = pd.DataFrame(
        {"user": users, "arm": np.array(["a", "b"])[users % 2], "click": clicks, "shown": 1}
    )
    log.to_csv(folder / "log.csv", index=False)


def of_file(folder: Path) -> float:
    source = Source(source=folder / "log.csv", columns={"metric": "click", "per": "shown"})
    return sum(arm.per for arm in analyse_log(source, None, {}, None).arms.values())


def write_store(folder: Path, impressions: int) -> None:
    rng, store, moment = (
        np.random.default_rng(0),
        EventStore(Location(str(folder / "events.db"))),
        now(),
    )
    usual = {"model": "reco", "placement": "default", "experiment": "test", "first_position": 1}
    usual |= {"length": 10, "fallbacks": 0, "request": "{}"}
    usual |= {"sources": str(["model"] * 10), "propensities": str([1.0] * 10)}
    for _ in range(impressions // 100_000):
        lists, events = [], []
        for user, items in zip(
            rng.integers(USERS, size=10_000), rng.integers(20_000, size=(10_000, 10)), strict=True
        ):
            moment += 1
            row = {
                "request_id": f"{moment:014x}{uuid4().hex[:18]}",
                "user_id": str(user),
                "time": moment,
            }
            listed = str(list(map(str, items))).replace("'", '"')
            lists.append(row | usual | {"version": str(1 + user % 2), "items": listed})
            clicked = items[rng.random(10) < CLICK_RATE]
            events += [
                row | {"item_id": str(item), "event": "click", "received": moment}
                for item in clicked
            ]
        with store.engine.begin() as connection:
            connection.execute(tables.lists.insert(), lists)
            connection.execute(tables.events.insert(), events)


def of_store(folder: Path) -> float:
    plan = Plan(
        id="test",
        versions=["1", "2"],
        recipes=[],
        shares=[1, 1],
        started=datetime(2020, 1, 1, tzinfo=UTC),
    )
    result = live_result(
        EventStore(Location(str(folder / "events.db"))), Settings(), LiveTest(plan, None, None)
    )
    return sum(arm.per for arm in result.arms.values())


def measured(analyse, folder: Path) -> str:
    start, impressions = time.perf_counter(), analyse(folder)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
    return f"{impressions:12,.0f} impressions {time.perf_counter() - start:5.1f} s {peak:5} MiB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--effort", type=int, default=10, help="times the tests' trials; 0 for none"
    )
    effort = parser.parse_args().effort
    for name, write, analyse in (
        ("A CSV file", write_file, of_file),
        ("The SQLite store", write_store, of_store),
    ):
        for size in (10**6, 10**7):
            with (
                TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn")) as pool,
            ):
                write(Path(folder), size)
                print(
                    f"{name:<18}", pool.submit(measured, analyse, Path(folder)).result(), flush=True
                )
    if effort:
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-qs",
            "-m",
            "simulation",
            "tests/experiments",
            "tests/serving",
        ]
        subprocess.run(command, env=os.environ | {"RECO_TEST_EFFORT": str(effort)}, check=True)
