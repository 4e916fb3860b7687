"""Failures of the surroundings: a server that is away, which may pass, and a full disk."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import OperationalError

from reco.data.reading.location import scrubbed

_BUSY = ("database is locked", "connection", "shutting down", "starting up")
# MLflow tells these apart only in words.
_SERVER_FAILED = re.compile(
    "TEMPORARILY_UNAVAILABLE|too many (50|408|429)|error code (50|408|429)"
    "|failed with (timeout )?exception (HTTP|\\('Connection)"
)


def is_transient(error: BaseException | None) -> bool:
    return any(map(_is_away, _causes(error))) and not any(map(_is_full, _causes(error)))


def is_of_the_surroundings(error: Exception) -> bool:
    """So that no model is blamed for it."""
    return isinstance(error, OSError | MlflowException | OperationalError) or is_transient(error)


def in_plain_words(error: Exception) -> str | None:
    if any(map(_is_full, _causes(error))):
        return "The disk is full. Nothing is lost: make room, as by `reco clean`, and try again."
    if is_transient(error):
        said = " ".join(scrubbed(str(error)).split())[:300]
        return f"A server is away. Nothing is lost: try again when it is back. ({said})"
    return None


@contextmanager
def suppress_transient() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_transient(error):
            raise


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Libraries, and our own messages, wrap the error that tells."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _is_full(error: BaseException) -> bool:
    code = getattr(error, "errno", 0)
    return code in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in str(error)


def _is_away(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        said = str(error.orig).lower()
        return "authentication" not in said and any(words in said for words in _BUSY)
    if isinstance(error, MlflowException):
        return bool(_SERVER_FAILED.search(f"{error.error_code} {error}"))
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error
    return isinstance(error, ConnectionError | TimeoutError | httpx.TransportError)
