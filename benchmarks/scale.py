"""`reco run` with no settings on a large made-up file: each stage's time, and the peak memory."""

import argparse
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from harness import describe, long_tailed_events, memory_of
from pyarrow import csv


def write_files(folder: Path, users: int, items: int, events: int) -> None:
    """Ratings over three years, and a title and a genre for each item."""
    rng, log = np.random.default_rng(0), long_tailed_events(users, items, events)
    log["rating"] = rng.choice([2, 3, 4, 4, 5], len(log))
    log["timestamp"] = 1_600_000_000 + rng.integers(10**8, size=len(log))
    csv.write_csv(pa.table(log), folder / "events.csv")
    words = rng.zipf(1.2, (items, 4)) % 50_000
    catalogue = {
        "item": range(items),
        "title": [" ".join(f"w{word}" for word in row) for row in words],
        "genre": [f"g{n}" for n in rng.integers(20, size=items)],
    }
    pd.DataFrame(catalogue).to_csv(folder / "items.csv", index=False)


def watch(folder: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "reco", *arguments]
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    start, process, peaks = perf_counter(), psutil.Popen(command, cwd=folder, **pipe), [0]

    def measure() -> None:
        while process.poll() is None:
            peaks[-1] = max(peaks[-1], memory_of(process))
            sleep(0.5)

    threading.Thread(target=measure).start()
    for line in process.stdout:
        print(
            f"{perf_counter() - start:5.0f} s {peaks[-1] / 2**30:4.1f} GiB  {line}",
            end="",
            flush=True,
        )
        peaks.append(0)
    print(f"reco {arguments[0]}: {perf_counter() - start:.1f} s, {max(peaks) / 2**30:.1f} GiB\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=140_000)
    parser.add_argument("--items", type=int, default=27_000)
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--folder", type=Path, help="to keep the project in")
    size = parser.parse_args()
    describe("Scale", "numba")
    with TemporaryDirectory() as scratch:
        (project := size.folder or Path(scratch)).mkdir(exist_ok=True)
        write_files(project, size.users, size.items, size.events)
        watch(project, "run", "events.csv", "--items", "items.csv")
        watch(project, "recommend", "1")
        watch(project, "recommend", "--all", "--out", "lists.parquet")
