"""What every request passes first: its host, origin, key and size. No failure gets past it."""

import hmac
import ipaddress
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reco.serving.messages import LARGEST_BODY
from reco.serving.metrics import Metrics

log = logging.getLogger("reco")

_OPEN = frozenset({"/", "/docs", "/healthz", "/readyz"})
_TOO_LARGE = f"A body may hold {LARGEST_BODY:,} bytes at most."
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]


class Refusal(NamedTuple):
    status: int
    detail: str


class Guard:
    def __init__(
        self, app: ASGIApp, key: str | None, hosts: Collection[str], metrics: Metrics
    ) -> None:
        self._app, self._metrics = app, metrics
        self._key = key.encode() if key else None
        self._hosts = frozenset({"localhost", *(_host_name(host) for host in hosts)})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 0

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            refusal = self._refusal(scope) or await self._pass_on(scope, receive, noting)
        except Exception:
            log.exception("A request failed")
            refusal = None if status else Refusal(500, "The server failed. Its log has the cause.")
        if refusal:
            headers = {"www-authenticate": "Bearer"} if refusal.status == 401 else None
            await JSONResponse({"detail": refusal.detail}, refusal.status, headers)(
                scope, receive, noting
            )
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).observe(time.perf_counter() - start)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Another site can point a name of its own at us, but not an address.
        if _host_name(host) not in self._hosts and not _is_address(_host_name(host)):
            return Refusal(400, "This Host is unknown. Add it to `hosts` under [serving].")
        if scope["method"] == "POST" and _is_cross_site(headers, host):
            return Refusal(403, "Another site's page may not post here. Call from your backend.")
        if self._key and scope["path"] not in _OPEN:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            given = key.strip().encode("latin-1")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given, self._key):
                return Refusal(401, "Send the API key as `Authorization: Bearer KEY`.")
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return Refusal(413, _TOO_LARGE)
        return None

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> Refusal | None:
        """With the whole body, since a chunked one does not state its length."""
        body, more = bytearray(), scope["method"] == "POST"
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return Refusal(400, "The body was cut short.")
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > LARGEST_BODY:
                return Refusal(413, _TOO_LARGE)

        async def whole() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        await self._app(scope, whole, send)
        return None


def _is_cross_site(headers: Headers, host: str) -> bool:
    if (site := headers.get("sec-fetch-site")) is not None:
        return site not in ("same-origin", "none")
    return (origin := headers.get("origin")) is not None and origin.partition("://")[2] != host


@lru_cache(maxsize=64)
def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


@lru_cache(maxsize=64)
def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False
