"""What the benchmarks share: long-tailed data, and timing in turns."""

import ctypes
import gc
import os
import platform
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd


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


def race(title: str, runners: dict[str, Callable[[], object]], rounds: int = 5) -> None:
    """Times the runners in turns, after a round that measures memory. The first is ours."""
    peaks = {name: added_memory(runner) for name, runner in runners.items()}
    times: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, runner in runners.items():
            start = perf_counter()
            runner()
            times[name].append(perf_counter() - start)
    ours = median(next(iter(times.values())))
    print(f"\n{title}")
    for name, seconds in times.items():
        spread, middle = f"{min(seconds):.3f} to {max(seconds):.3f}", median(seconds)
        figures = f"{middle:7.3f} s ({spread}) {middle / ours:5.1f}x {peaks[name]:6.0f} MiB"
        print(f"  {name:<44} {figures}", flush=True)


def added_memory(runner: Callable[[], object]) -> float:
    """The peak, in MiB over what the process held before. It needs Linux."""

    def status(name: str) -> float:
        return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) / 1024

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    runner()
    return status("VmHWM") - before


def describe(*packages: str) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    print(f"Python {platform.python_version()}, {os.cpu_count()} CPUs, {versions}")


def data_folder() -> Path:
    """Of the public data sets, which are not part of this project."""
    if not (folder := os.environ.get("RECO_TEST_DATA")):
        sys.exit("Set RECO_TEST_DATA to the folder of the public data sets.")
    warnings.simplefilter("ignore")
    return Path(folder)
