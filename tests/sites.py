"""A small shop, and servers for it: in this process, or as real ones."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import psutil
from fastapi.testclient import TestClient

import reco
from commands import prepare_registry
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.release import register_as_it_is
from reco.ops.settings import Settings
from reco.placements.catalogue import Catalogue
from reco.serving.app import create_app
from reco.serving.clerk import Clerk
from reco.serving.metrics import Metrics
from reco.serving.service import Service
from support import BIN, free_port, lacking, planted_events, planted_items

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"


def shop_items():
    items = planted_items().set_index("item")
    items["price"] = np.arange(len(items)) % 20 + 1.0
    items["in_stock"] = "true"
    items.loc[["western1", "musical1"], "title"] = "Emma (1996)"
    items.loc[["western2", "western3"], "title"] = [SCRIPT, FORMULA]
    return items.reset_index()


@cache
def shop_data():
    return reco.load(planted_events(), shop_items())


@cache
def shop_model(kind="item_knn"):
    return reco.fit(kind, shop_data())


class Client(TestClient):
    def ask(self, route="recommend", status=200, **body):
        response = self.post(f"/v1/{route}", json=body)
        assert response.status_code == status, response.text
        return response.json()

    def listed(self, route="recommend", **body):
        return ids(self.ask(route, **body))


def ids(answer):
    return [slot["item"] for slot in answer["items"]]


@contextmanager
def site(store, *models, key=None, **stated):
    """The models are versions 1, 2 and so on: the champion, the challenger and others."""
    settings = Settings.of(stated)
    service = Service(settings, store, Metrics())
    clerks = {
        str(n): Clerk(str(n), 0, Catalogue.of(model), settings).told(store.news())
        for n, model in enumerate(models or [shop_model()], start=1)
    }
    service.swap(dict(zip(["champion", "challenger"], clerks, strict=False)), clerks)
    with Client(create_app(service, key), base_url="http://localhost") as client:
        client.service = service
        yield client
    service.lists.close()


def register(folder, model, alias=None):
    """Puts a model into the folder's registry without a run, and gives its version."""
    prepare_registry(folder)
    registry = Registry(Project(folder), "reco")
    version = register_as_it_is(registry, model)
    if alias:
        registry.set_alias(alias, version)
    return version


def eventually(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if found := condition():
                return found
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(pause)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Running:
    process: subprocess.Popen
    url: str
    http: httpx.Client
    log: Path

    def ask(self, route="recommend", **body):
        return self.http.post(f"/v1/{route}", json=body).raise_for_status().json()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@contextmanager
def running(folder, *options, env=None, ready="/readyz"):
    """`reco serve`. Each request takes a new connection, and so any worker."""
    port, env = free_port(), os.environ | (env or {})
    url, log = f"http://127.0.0.1:{port}", folder / f"serve-{port}.log"
    with log.open("w") as file:
        command = [BIN / "reco", "serve", "--port", str(port), *options]
        process = subprocess.Popen(
            command, cwd=folder, env=env, stderr=file, start_new_session=True
        )
    headers = {"Connection": "close"}
    if key := env.get("RECO_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
        server = Running(process, url, http, log)

        def is_up():
            assert process.poll() is None, log.read_text()
            return http.get(ready).status_code == 200

        try:
            eventually(is_up)
            yield server
        finally:
            server.kill()


@contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        lacking("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
