"""The server's processes: uvicorn's workers, and one that follows the registry."""

import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from reco.errors import InputError
from reco.ops.feedback import open_store
from reco.ops.project import Project
from reco.ops.settings import Settings
from reco.serving.logs import log_to_stderr

if TYPE_CHECKING:
    from fastapi import FastAPI

log = logging.getLogger("reco")

_SETTINGS = "RECO_SERVED_SETTINGS"
_FOLLOW_SECONDS, _LOAD_SECONDS, _GRACE_SECONDS = 1.0, 0.25, 20


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    """Until it is told to stop. Requests under way are answered, and their lists logged."""
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    listener = _listen(host, port)
    open_store(Project(), settings)
    log_to_stderr()
    with TemporaryDirectory(prefix="reco-metrics-") as counts:
        # A worker that starts later must not read a reco.toml that has changed meanwhile.
        served = settings.model_dump_json(
            include={
                "name": True,
                "synthetic": True,
                "placements": True,
                "serving": True,
                "data": {"weights", "scale"},
            }
        )
        os.environ.update({_SETTINGS: served, "PROMETHEUS_MULTIPROC_DIR": counts})
        # Requests are the parallel work.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        stopped = threading.Event()
        keeper = threading.Thread(target=_keep_following, args=[stopped])
        keeper.start()
        config = uvicorn.Config(
            f"{__name__}:worker_app",
            factory=True,
            workers=workers,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            timeout_worker_healthcheck=60,
        )
        address = f"[{host}]" if ":" in host else host
        log.info("Listening on http://%s:%s", address, listener.getsockname()[1])
        try:
            Multiprocess(config, sockets=[listener]).run()
        finally:
            stopped.set()
            keeper.join()


def worker_app() -> "FastAPI":
    from reco.serving.app import create_app
    from reco.serving.loader import Loader
    from reco.serving.metrics import Metrics
    from reco.serving.published import Stockroom
    from reco.serving.service import Service

    log_to_stderr()
    project, settings = Project(), Settings.model_validate_json(os.environ[_SETTINGS])
    service = Service(settings, open_store(project, settings), Metrics())
    loader = Loader(Stockroom(project, settings), service)

    @asynccontextmanager
    async def lifespan(_: "FastAPI") -> AsyncIterator[None]:
        loader.catch_up()  # So that a restarted worker takes no request that it would refuse.
        threading.Thread(target=_repeat, args=[loader.catch_up, _LOAD_SECONDS], daemon=True).start()
        yield
        service.lists.close()

    return create_app(service, _key(), lifespan=lifespan)


def _key() -> str | None:
    return os.environ.get("RECO_API_KEY", "").strip() or None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback and not _key():
            raise InputError(
                f"On {host}, other machines could read and change users' data. "
                "Set RECO_API_KEY to a long random secret first."
            )
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = os.strerror(error.errno) if getattr(error, "errno", 0) > 0 else error  # type: ignore[union-attr,arg-type]
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. Try --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.set_inheritable(True)
    return listener


def _keep_following(stopped: threading.Event) -> None:
    """A model that crashes the follower takes no request with it."""
    while not stopped.is_set():
        process = multiprocessing.get_context("spawn").Process(target=_follow)
        process.start()
        while not stopped.wait(_FOLLOW_SECONDS) and process.is_alive():
            pass
        process.kill()
        process.join()


def _follow() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    from reco.serving.follower import Follower

    log_to_stderr()
    follower = Follower(Project(), Settings.model_validate_json(os.environ[_SETTINGS]))
    _repeat(follower.follow, _FOLLOW_SECONDS)


def _repeat(job: Callable[[], None], seconds: float) -> None:
    """Until the parent process has died, which then ends this one too."""
    parent = multiprocessing.parent_process()
    while parent is None or parent.is_alive():
        try:
            job()
        except Exception:
            log.exception("Following the champion failed")
        time.sleep(seconds)
    os.kill(os.getpid(), signal.SIGTERM)
