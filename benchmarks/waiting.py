"""What people wait for: each command from its start to its end, on 2,000 events."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from harness import describe, long_tailed_events

RUN = "run events.csv --models item_knn --force"

if __name__ == "__main__":
    describe("numba", "prefect", "mlflow")
    with TemporaryDirectory() as folder:
        long_tailed_events(200, 100, 2000).to_csv(Path(folder, "events.csv"), index=False)
        env = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}

        def seconds(command: str) -> float:
            start, arguments = perf_counter(), [sys.executable, "-m", "reco", *command.split()]
            subprocess.run(arguments, cwd=folder, env=env, check=True, capture_output=True)
            return perf_counter() - start

        print(f"{seconds(RUN):5.1f} s  the first run: it compiles, and makes its databases")
        for command in (RUN, "validate events.csv", "recommend 1", "status", "--help"):
            print(
                f"{median(seconds(command) for _ in range(3)):5.1f} s  reco {command}", flush=True
            )
