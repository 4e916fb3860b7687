"""Maps serial work over blocks of rows: on threads here, or on a Dask cluster.

Results never depend on the number of threads or workers.
"""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache, partial
from threading import Thread, current_thread
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController

from reco.errors import InputError

if TYPE_CHECKING:
    from reco.cluster import Cluster

T = TypeVar("T")

_FEWEST_BLOCKS, _FEWEST_ROWS = 8, 128
_within_a_part = ContextVar("within a part", default=False)


def thread_count() -> int:
    """`RECO_THREADS`, or else the CPUs that this process may use, container limits included."""
    if _within_a_part.get():  # The other threads have parts of their own.
        return 1
    setting = os.environ.get("RECO_THREADS")
    if not setting:
        return _usable_cpus()
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"RECO_THREADS must be a whole number from 1 up, not '{setting}'.")
    return int(setting)


def cluster() -> "Cluster | None":
    """The one in `RECO_DASK_SCHEDULER`, unless this is a part of some work already."""
    if not (address := os.environ.get("RECO_DASK_SCHEDULER")) or _within_a_part.get():
        return None
    from reco.cluster import connect

    return connect(address)


def blocks_of(rows: int, size: int) -> list[slice]:
    """No rows make one empty block."""
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


def block_size(rows: int, most: int) -> int:
    """Small enough that a few rows, too, make work for several threads."""
    return min(max(-(-rows // _FEWEST_BLOCKS), _FEWEST_ROWS), most)


def in_parallel(*jobs: Callable[[], Any]) -> list[Any]:
    """Each job's result, in order."""
    return _on_threads(jobs, thread_count())


def map_blocks(work: Callable[[slice], T], rows: int, size: int) -> list[T]:
    """`work` on each block of `size` rows, in order, on this machine."""
    return _here([partial(work, block) for block in blocks_of(rows, size)])


def spread(work: Callable[..., T], parts: Iterable[tuple[Any, ...]], *shared: Any) -> list[T]:
    """`work(*part, *shared)` for each part, in order, on the cluster if there is one.

    So `work` is a module's function, and nobody changes the arguments, then or later.
    """
    parts = list(parts)
    if len(parts) > 1 and (workers := cluster()):
        return workers.map(partial(_as_a_part, work), parts, shared)
    return _here([partial(work, *part, *shared) for part in parts])


def on_a_worker(workers: "Cluster", work: Callable[..., T], *arguments: Any) -> T:
    """As `spread`, for one large part."""
    return workers.map(partial(_as_a_part, work), [arguments], ())[0]


def jobs_at_once() -> int:
    """One job keeps this machine busy, but a cluster has room for more."""
    return workers.threads if (workers := cluster()) else 1


def side_by_side(jobs: Sequence[Callable[[], T]]) -> list[T]:
    return _on_threads(jobs, jobs_at_once())


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS threads on top of ours would fight them for the cores, even by spinning when done."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


def _here(jobs: Sequence[Callable[[], T]]) -> list[T]:
    if len(jobs) == 1 or _within_a_part.get():
        return [job() for job in jobs]
    with one_blas_thread():
        return in_parallel(*(partial(_as_a_part, job) for job in jobs))


def _on_threads(jobs: Sequence[Callable[[], T]], threads: int) -> list[T]:
    if threads == 1:
        return [job() for job in jobs]
    pool = _pool(threads, os.getpid(), current_thread())
    futures = [pool.submit(copy_context().run, job) for job in jobs]
    try:
        return [future.result() for future in futures]
    finally:
        wait([future for future in futures if not future.cancel()])


@lru_cache(maxsize=8)
def _pool(threads: int, process: int, caller: Thread) -> ThreadPoolExecutor:
    """Kept, as starting threads takes as long as a small job.

    Each caller has its own, so that jobs within jobs cannot wait for each other's threads.
    """
    return ThreadPoolExecutor(threads)


def _as_a_part(work: Callable[..., T], *arguments: Any) -> T:
    token = _within_a_part.set(True)
    try:
        return work(*arguments)
    finally:
        _within_a_part.reset(token)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@cache
def _usable_cpus() -> int:
    import joblib

    return int(joblib.cpu_count())
