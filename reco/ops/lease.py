"""A lock that lives in the registry, so that it binds every machine that shares the registry.

MLflow's aliases have no compare-and-set, but creating a name that exists does fail.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from reco.ops.client import is_absent, is_taken

# A holder moves a few aliases, in well under a second. One that takes this long has died.
STALE_SECONDS = 60.0
_POLL_SECONDS = 0.1


@contextmanager
def lease(client: MlflowClient, name: str) -> Iterator[Callable[[], bool]]:
    """Gives a way to ask whether it is still held, as one who stalls is taken for dead."""
    key, token = f"{name} (lock)", uuid4().hex
    watched, since = None, 0.0
    while not _take(client, key, token):
        holder = _holder(client, key)
        if holder != watched:
            watched, since = holder, time.monotonic()
        elif holder and time.monotonic() - since > STALE_SECONDS:
            # Only one waiter can take this new name, so a fresh lock is never broken by mistake.
            with suppress(MlflowException):
                client.rename_registered_model(key, f"{name} (abandoned lock {holder})")
        time.sleep(_POLL_SECONDS)
    try:
        yield lambda: _holder(client, key) == token
    finally:
        if _holder(client, key) == token:
            client.delete_registered_model(key)


def forget_abandoned(client: MlflowClient, name: str) -> None:
    for lock in client.search_registered_models(f"name LIKE '{name} (abandoned lock %'"):
        client.delete_registered_model(lock.name)


def _take(client: MlflowClient, key: str, token: str) -> bool:
    try:
        client.create_registered_model(key, tags={"holder": token})
    except MlflowException as error:
        # Having found the name taken, MLflow looks it up, and by then it may be free again.
        if not (is_taken(error) or is_absent(error)):
            raise
        return _holder(client, key) == token  # A retried request may have succeeded before.
    return True


def _holder(client: MlflowClient, key: str) -> str | None:
    try:
        return str(client.get_registered_model(key).tags.get("holder", "unknown"))
    except MlflowException as error:
        if not is_absent(error):
            raise
        return None
