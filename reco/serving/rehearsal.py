"""A whole live test, with a real server and simulated shoppers, in a folder of its own."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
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
from reco.ops.parts import api_part
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.release import register_as_it_is
from reco.ops.settings import SETTINGS_FILE, Settings
from reco.ops.stack import Stack, free_port

log = logging.getLogger("reco")

_VISITS_PER_LOOK, _MOST_LOOKS = 400, 20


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
        settings = Settings.read(project.folder)
        registry = Registry(project, settings.registered_name)
        versions = [register_as_it_is(registry, model) for model in models]
        registry.set_alias("champion", versions[0])
        registry.set_alias("challenger", versions[1])
        tests = LiveTests(registry, settings)
        tests.start(versions, Design(interleave=interleave, users=2000), automatic=True)
        with _server(project) as http:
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
def _server(project: Project) -> Iterator[httpx.Client]:
    log.info("Starting the server")
    with Stack(project) as stack:
        stack.start(server := api_part(free_port(), "/readyz"))
        stack.wait_for(server)
        with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as http:
            yield http
