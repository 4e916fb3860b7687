"""Served lists on their way to the store, written in batches beside the requests."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from reco.feedback.store import EventStore

log = logging.getLogger("reco")

_PAUSE_SECONDS = 0.05
_RETRY_SECONDS = 1.0
_BATCH = 200


class ListLog:
    """While the store is away, up to `room` lists wait. `on_loss` is told of any that are lost."""

    def __init__(
        self, store: EventStore, on_loss: Callable[[int], None], room: int = 50_000
    ) -> None:
        self._store, self._on_loss, self._room = store, on_loss, room
        self._waiting: deque[dict[str, Any]] = deque()
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)
        self._writer.start()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, row: dict[str, Any]) -> None:
        if len(self._waiting) < self._room:
            self._waiting.append(row)
        else:
            self._on_loss(1)

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        if not self._write():
            log.error("%s served lists could not be logged", len(self))
            self._on_loss(len(self))

    def _write_until_closed(self) -> None:
        pause = _PAUSE_SECONDS
        while not self._closing.wait(pause):
            pause = _PAUSE_SECONDS if self._write() else _RETRY_SECONDS

    def _write(self) -> bool:
        """A batch stays in the queue until it is committed. Written twice, it counts once."""
        left = len(self._waiting)
        while batch := [self._waiting[n] for n in range(min(left, _BATCH))]:
            try:
                self._store.add_lists(batch)
            except SQLAlchemyError as error:
                log.warning(
                    "%s served lists wait for the store: %s", len(self), type(error).__name__
                )
                return False
            for _ in batch:
                self._waiting.popleft()
            left -= len(batch)
        return True
