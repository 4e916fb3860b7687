"""A whole live test, with a real server and simulated shoppers, in a folder of its own."""

import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from reco import api
from reco.data.synthetic import synthetic_shop
from reco.experiments.analysis import AbResult
from reco.experiments.plan import Design
from reco.experiments.shoppers import Shoppers
from reco.files import write_text
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.release import register_as_it_is
from reco.ops.settings import SETTINGS_FILE, Settings

log = logging.getLogger("reco")

_VISITS_PER_LOOK, _MOST_LOOKS = 400, 20
_SECONDS_TO_START = 300


def rehearse(control: str, treatment: str, interleave: bool) -> AbResult:
    for name in ("MLFLOW_TRACKING_URI", "RECO_API_KEY"):  # Nothing made up may reach a real server.
        os.environ.pop(name, None)
    shop = synthetic_shop()
    data, shoppers = api.load(shop.events, shop.items), Shoppers(shop)
    log.info("Training %s and %s on the synthetic shop", control, treatment)
    models = [api.fit(kind, data) for kind in (control, treatment)]
    with TemporaryDirectory(prefix="reco-rehearsal-") as folder:
        project = Project(Path(folder))
        write_text(
            project.folder / SETTINGS_FILE, 'synthetic = true\n[promotion]\npolicy = "live"\n'
        )
        project.demo.mkdir(parents=True)
        settings = Settings.read(project.folder)
        registry = Registry(project, settings.registered_name)
        versions = [register_as_it_is(registry, model) for model in models]
        registry.set_alias("champion", versions[0])
        registry.set_alias("challenger", versions[1])
        tests = LiveTests(registry, settings)
        tests.start(versions, Design(interleave=interleave, users=2000), automatic=True)
        with _server(project.folder) as http:
            log.info(
                "Version 1 is %s, and 2 is %s. See them at %s", control, treatment, http.base_url
            )

            def post(path: str, body: dict[str, Any]) -> dict[str, Any]:
                return dict(http.post(path, json=body).raise_for_status().json())

            for look in range(1, _MOST_LOOKS + 1):
                for _ in range(_VISITS_PER_LOOK):
                    shoppers.visit(post)
                news, result = tests.follow_policy()
                log.info("After %s visits: %s", f"{look * _VISITS_PER_LOOK:,}", news)
                assert result is not None
                if result.verdict in ("better", "worse"):
                    break
    assert result is not None
    return result


@contextmanager
def _server(folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log.info("Starting the server")
    command = [sys.executable, "-m", "reco", "serve", "--port", str(port)]
    with (folder / "server.log").open("w") as file:
        process = subprocess.Popen(command, cwd=folder, stderr=file)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
            deadline = time.monotonic() + _SECONDS_TO_START
            while not _is_ready(http):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(
                        f"The server did not start: {(folder / 'server.log').read_text()}"
                    )
                time.sleep(0.2)
            yield http
    finally:
        process.terminate()
        process.wait()


def _is_ready(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/readyz").is_success
    return False
