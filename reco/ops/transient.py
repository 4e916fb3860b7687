"""Which failures may pass if we wait: a server that is away, and not bad data or a full disk."""

import httpx
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import OperationalError

_AWAY = (ConnectionError, TimeoutError, httpx.TransportError)
_BUSY = ("database is locked", "connection", "shutting down", "starting up")


def is_transient(error: BaseException | None) -> bool:
    """Also by what caused it, since libraries and our own messages wrap such errors."""
    while error is not None:
        if isinstance(error, _AWAY):
            return True
        if isinstance(error, OperationalError):
            said = str(error.orig).lower()
            return "authentication" not in said and any(words in said for words in _BUSY)
        if isinstance(error, MlflowException) and error.error_code == "TEMPORARILY_UNAVAILABLE":
            return True
        error = error.__cause__ or error.__context__
    return False
