"""What people wait for: each command from its start to its end, on 2,000 events."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import sleep

import psutil
from harness import Cost, Row, describe, long_tailed_events, memory_of, print_table, seconds_of

RUN = "run events.csv --models item_knn --force"


def new_project(parent: str) -> Path:
    folder = Path(mkdtemp(dir=parent))
    long_tailed_events(200, 100, 2000).to_csv(folder / "events.csv", index=False)
    return folder


def run(command: str, folder: Path, watched: bool = False) -> float:
    """If watched, gives its peak in MiB. Watching takes a core, so such a run is not timed."""
    env = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    arguments, peak = [sys.executable, "-m", "reco", *command.split()], 0
    with psutil.Popen(arguments, cwd=folder, env=env, **quiet) as process:
        while watched and process.poll() is None:
            peak = max(peak, memory_of(process))
            sleep(0.02)
    assert process.returncode == 0, command
    return peak / 2**20


def rows(scratch: str) -> Iterator[Row]:
    def row(name: str, command: str, watched: Path, timed: list[Path]) -> Row:
        peak = run(command, watched, watched=True)
        seconds = [seconds_of(partial(run, command, folder)) for folder in timed]
        return {"Command": name, "Cost": Cost(seconds, peak)}

    folder, other = new_project(scratch), new_project(scratch)
    yield row("The first `run`, which compiles and makes its databases", RUN, folder, [other])
    for command in (RUN, "validate events.csv", "recommend 1", "status", "--help"):
        yield row(f"`reco {command}`", command, folder, [folder] * 3)


if __name__ == "__main__":
    describe("Waiting", "numba", "prefect", "mlflow")
    with TemporaryDirectory() as name:
        print_table("Whole commands, on 2,000 events", rows(name))
