"""A Dask cluster. Each worker needs the same reco, and the files that are read."""

import pickle
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from io import BytesIO
from time import monotonic
from typing import Any, TypeVar

from reco.errors import InputError, missing_extra
from reco.files import code_digest

try:
    from distributed import Client, wait
except ImportError:
    raise missing_extra("RECO_DASK_SCHEDULER", "dask") from None

T = TypeVar("T")

_SECONDS_TO_CONNECT = 30
_SECONDS_BETWEEN_LOOKS = 30
_SECONDS_FOR_A_WORKER = 300


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._sent = client, dict[int, Any]()

    @property
    def threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def map(
        self, work: Callable[..., T], parts: Iterable[tuple[Any, ...]], shared: Sequence[Any]
    ) -> list[T]:
        common, submit = [self._send(value) for value in shared], self._client.submit
        tasks = [submit(work, *map(self._send, part), *common, pure=False) for part in parts]
        stalled_since: dict[str, float] = {}
        while not self._are_done(tasks):
            # In either case the scheduler itself would wait for ever.
            _wait_for_a_worker(self._client)
            stalled_since = {one: stalled_since.get(one, monotonic()) for one in self._stalled()}
            for worker, since in stalled_since.items():
                if monotonic() - since >= _SECONDS_FOR_A_WORKER:
                    raise OSError(
                        f"The Dask worker {worker} is paused at its memory limit, and starts "
                        "none of its work. Restart it, or give it more memory."
                    )
        return list(self._client.gather(tasks))

    def close(self) -> None:
        self._client.close()

    def _are_done(self, tasks: list[Any]) -> bool:
        with suppress(TimeoutError), self._client.as_current():
            wait(tasks, _SECONDS_BETWEEN_LOOKS)
            return True
        return False

    def _stalled(self) -> list[str]:
        """Workers that have paused with work in hand, and run nothing that could free memory."""
        assigned = self._client.processing()
        return [
            address
            for address, worker in self._client.scheduler_info(n_workers=-1)["workers"].items()
            if worker["status"] == "paused"
            and assigned.get(address)
            and not worker["metrics"]["task_counts"].get("executing")
        ]

    def _send(self, value: Any) -> Any:
        """Once, for as long as the value lives here.

        It travels as a task, which the scheduler can repeat. What is scattered dies with a worker.
        """
        if value is None or isinstance(value, int | float | slice):
            return value
        if (sent := self._sent.get(id(value))) is None:
            with warnings.catch_warnings(action="ignore"):  # That the task is large.
                sent = self._client.submit(pickle.loads, pickled(value), pure=False)
            with suppress(TypeError):  # The end of a plain container cannot be told.
                weakref.finalize(value, self._sent.pop, id(value), None)
                self._sent[id(value)] = sent
        return sent


def pickled(value: Any) -> bytes:
    _Pickler(file := BytesIO()).dump(value)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Another thread may add a cached property to data or a scorer while it is being sent."""
        if is_dataclass(type(value)) and hasattr(value, "__dict__"):
            return object.__new__, (type(value),), vars(value).copy()
        return NotImplemented


@cache
def connect(address: str) -> Cluster:
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
    _wait_for_a_worker(client)
    with suppress(ImportError):
        if set(client.run(code_digest).values()) == {code_digest()}:
            return Cluster(client)
    raise InputError(
        "Each Dask worker needs the very reco that is installed here, and one has not."
    )


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise ConnectionError("The Dask scheduler has no worker that is running.") from None
