"""What the benchmarks share: long-tailed data, timing in turns, and tables."""

import ctypes
import gc
import os
import platform
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd
import psutil
from llvmlite.binding import get_host_cpu_name

Row = dict[str, object]


def long_tailed_events(users: int, items: int, events: int, seed: int = 0) -> pd.DataFrame:
    """Distinct pairs, from log-normal activity and Zipf-like popularity within 50 tastes."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, users)
    popularity = 1 / (np.arange(items) + 10) ** 0.9
    draws = int(events * (1.3 if events < 100 * users else 1.5))  # Busy users repeat more.
    user = rng.choice(users, draws, p=activity / activity.sum())
    item = rng.choice(items, draws, p=popularity / popularity.sum())
    to_taste = rng.random(draws) < 0.5
    item = np.where(to_taste, np.minimum(item // 50 * 50 + user % 50, items - 1), item)
    frame = pd.DataFrame({"user": user, "item": rng.permutation(items)[item]})
    return frame.drop_duplicates().head(events).reset_index(drop=True)


@dataclass(frozen=True)
class Cost:
    seconds: list[float]
    peak: float
    """In MiB."""

    @property
    def median(self) -> float:
        return median(self.seconds)

    def __str__(self) -> str:
        digits = 3 if self.median < 1 else 2 if self.median < 10 else 1
        spread = f" ({min(self.seconds):.{digits}f} to {max(self.seconds):.{digits}f})"
        return f"{self.median:.{digits}f} s{spread * (len(self.seconds) > 1)}, {self.peak:.0f} MiB"


def race(runners: dict[str, Callable[[], object]], rounds: int = 5) -> Row:
    """Times the runners in turns, after a round that measures memory. The first is ours."""
    costs = {name: Cost([], added_memory(runner)) for name, runner in runners.items()}
    for _ in range(rounds):
        for name, runner in runners.items():
            costs[name].seconds.append(seconds_of(runner))
    ours, *peers = (cost.median for cost in costs.values())
    return {**costs, "Ratio": f"**{min(peers) / ours:.1f}x**"}


def print_table(title: str, rows: Iterable[Row]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"\n### {title}\n")
    for n, row in enumerate(rows):
        for cells in [row, ["---"] * len(row)] * (n == 0) + [row.values()]:
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds_of(runner: Callable[[], object]) -> float:
    start = perf_counter()
    runner()
    return perf_counter() - start


def added_memory(runner: Callable[[], object]) -> float:
    """The peak, in MiB over what the process held before. It needs Linux."""

    def status(name: str) -> float:
        return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) / 1024

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    runner()
    return max(status("VmHWM") - before, 0)


def memory_of(process: psutil.Process) -> int:
    """Bytes, with its children's and mapped files, and what they share counted once."""
    with suppress(psutil.Error):
        family = [process, *process.children(recursive=True)]
        return sum(one.memory_full_info().pss for one in family)
    return 0


def describe(title: str, *packages: str) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    machine = f"{os.cpu_count()} CPUs ({get_host_cpu_name()}), Python {platform.python_version()}"
    print(f"\n## {title}\n\n{machine}, {versions}.")


def data_folder() -> Path:
    """Of the public data sets, which are not part of this project."""
    if not (folder := os.environ.get("RECO_TEST_DATA")):
        sys.exit("Set RECO_TEST_DATA to the folder of the public data sets.")
    warnings.simplefilter("ignore")
    return Path(folder)
