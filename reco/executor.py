"""Maps serial work over blocks of rows. Results never depend on the number of threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from reco.errors import InputError

T = TypeVar("T")


def thread_count() -> int:
    """`RECO_THREADS`, or else the CPUs that this process may use, container limits included."""
    setting = os.environ.get("RECO_THREADS")
    if not setting:
        return _usable_cpus()
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"RECO_THREADS must be a whole number from 1 up, not '{setting}'.")
    return int(setting)


def in_parallel(*jobs: Callable[[], Any]) -> list[Any]:
    """Each job's result, in order."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda job: job(), jobs))


def map_blocks(work: Callable[[slice], T], rows: int, size: int) -> list[T]:
    """`work` on each block of `size` rows, in order. No rows make one empty block."""
    blocks = [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
    if len(blocks) == 1:
        return [work(blocks[0])]
    # BLAS threads on top of ours would only fight them for the cores.
    with threadpool_limits(1, "blas"):
        return in_parallel(*(partial(work, block) for block in blocks))


@cache
def _usable_cpus() -> int:
    import joblib

    return int(joblib.cpu_count())
