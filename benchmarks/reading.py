"""From a CSV file to a dataset, against `pandas.read_csv` and `factorize`.

pandas stops at coded columns. reco also checks every cell, and sorts each user's events by time.
"""

import argparse
import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
import pyarrow as pa
from harness import describe, long_tailed_events, print_table, race
from pyarrow import csv

import reco


def write_log(path: Path, rows: int, text: bool) -> None:
    """In time order, with whole numbers throughout, or else with text ids and ISO times."""
    rng = np.random.default_rng(0)
    log = long_tailed_events(rows // 50, 50_000, rows)
    log["rating"] = rng.integers(1, 11, len(log)) / 2
    log["timestamp"] = 1_600_000_000 + np.sort(rng.integers(10**8, size=len(log)))
    if text:
        log["user"], log["item"] = (
            "C" + log["user"].astype("str"),
            "SKU-" + log["item"].astype("str"),
        )
        log["timestamp"] = log["timestamp"].astype("datetime64[s]")
    csv.write_csv(
        pa.table(log), path, csv.WriteOptions(quoting_style="none", quoting_header="none")
    )


def by_pandas(path: Path, **options: object) -> object:
    frame = pd.read_csv(path, **options)
    return pd.factorize(frame["user"]), pd.factorize(frame["item"])


def compare(path: Path, text: bool) -> None:
    dates = {"parse_dates": ["timestamp"]} if text else {}
    runners = {
        "reco": lambda: reco.load(path),
        "pandas": lambda: by_pandas(path, **dates),
        "pandas, engine='pyarrow'": lambda: by_pandas(path, engine="pyarrow"),
    }
    if not text:  # Its default would make one id of 007 and 7.
        as_text = {"user": "str", "item": "str"}
        runners["pandas, ids kept as written"] = lambda: by_pandas(path, dtype=as_text)
    row = race(runners) | {"reco alone, GiB": f"{alone(peak_memory, path):.2f}"}
    print_table("Text ids and ISO times" if text else "Whole numbers throughout", [row])


def peak_memory(path: Path) -> float:
    reco.load(path)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak[1]) / 2**20


def validation_seconds(path: Path) -> float:
    """What `reco validate` does, once its imports are done."""
    from reco.ops import validation
    from reco.ops.project import Project
    from reco.ops.run import Run
    from reco.ops.settings import Settings

    settings, seconds = Settings.of({"data": {"events": path}}), []
    for _ in range(4):
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            start, run = perf_counter(), Run.start(Project(), settings)
            validation.read_data(run, settings.data)
            validation.check_data(run)
            seconds.append(perf_counter() - start)
    return float(np.median(seconds[1:]))


def alone(measure: Callable[[Path], float], path: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, path).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    describe("Reading", "pandas", "pyarrow")
    with TemporaryDirectory() as folder:
        large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        for text in (False, True):
            write_log(large, rows, text)
            compare(large, text)
        write_log(small, rows // 10, True)
        slow, quick = (alone(validation_seconds, path) for path in (large, small))
        print(
            f"\nRead and validated: {slow:.2f} s, {slow / quick:.1f} times a tenth's {quick:.2f} s"
        )
