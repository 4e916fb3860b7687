"""A Dask cluster. Each worker needs the same reco, and the files that are read."""

import pickle
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from reco.errors import InputError
from reco.files import code_digest

try:
    from distributed import Client, wait
except ImportError:
    raise InputError(
        "RECO_DASK_SCHEDULER needs reco's `dask` extra: pip install 'path/to/reco[dask]'"
    ) from None

T = TypeVar("T")

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 30, 300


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
        while True:
            with suppress(TimeoutError), self._client.as_current():
                wait(tasks, _SECONDS_TO_CONNECT)
                return list(self._client.gather(tasks))
            _wait_for_a_worker(self._client)  # The scheduler itself would wait for ever.

    def close(self) -> None:
        self._client.close()

    def _send(self, value: Any) -> Any:
        """Once, for as long as the value lives here.

        It travels as a task, which the scheduler can repeat. What is scattered dies with a worker.
        """
        if value is None or isinstance(value, int | float | slice):
            return value
        if (sent := self._sent.get(id(value))) is None:
            with warnings.catch_warnings(action="ignore"):  # That the task is large.
                sent = self._client.submit(pickle.loads, pickle.dumps(value), pure=False)
            with suppress(TypeError):  # The end of a plain container cannot be told.
                weakref.finalize(value, self._sent.pop, id(value), None)
                self._sent[id(value)] = sent
        return sent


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
        raise ConnectionError("The Dask scheduler has no workers.") from None
