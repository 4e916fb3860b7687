"""`reco serve`, with logging on, against `mlflow models serve` holding the same model.

The load comes from wrk (a Debian package), for users picked at random. Each server has one worker.
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil
from harness import describe, long_tailed_events

import reco
from reco.core.fitter import Fitter
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.release import register_as_it_is

USERS, ITEMS, EVENTS = 30_000, 20_000, 1_000_000
MODELS = {"item_knn": {}, "als": {}, "two_stage": {"parts": ["item_knn", "als", "sequence"]}}
RULES = "[placements.home]\ncap = { category = 2 }\ndiversity = 0.2\nnew_share = 0.1\n"
OURS, THEIRS = '{"user": "%d"}', '{"inputs": {"user": ["%d"]}}'
SCRIPT = """
request = function()
  local body = string.format([[BODY]], math.random(0, USERS - 1))
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
end
done = function(summary, latency)
  local failed = summary.errors.status + summary.errors.read + summary.errors.timeout
  local rate = summary.requests / summary.duration * 1e6
  print(rate, latency:percentile(50), latency:percentile(99), failed)
end
"""


def champion(folder: Path, data: reco.Dataset, kind: str) -> str:
    """Registers it, and gives the address of its files."""
    model = reco.fit(kind, data, **MODELS[kind]).with_sources(data, Fitter())
    registry = Registry(Project(folder), "reco")
    registry.set_alias("champion", register_as_it_is(registry, model))
    (folder / "reco.toml").write_text(RULES)
    return registry.version("champion").source


@contextmanager
def started(folder: Path, health: str, *command: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen([*command, "--port", str(port)], cwd=folder, env=env, **quiet)
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                if httpx.get(f"http://127.0.0.1:{port}{health}").is_success:
                    break
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}", server
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def load(url: str, body: str, connections: int, seconds: int) -> tuple[float, float, float]:
    """Requests per second, and the median and the 99th percentile in milliseconds."""
    with TemporaryDirectory() as folder:
        script = Path(folder, "load.lua")
        script.write_text(SCRIPT.replace("BODY", body).replace("USERS", str(USERS)))
        command = [
            "wrk",
            "-t1",
            "--timeout=30",
            f"-c{connections}",
            f"-d{seconds}",
            "-s",
            str(script),
            url,
        ]
        last = subprocess.check_output(command, text=True).splitlines()[-1]
    rate, median, tail, failed = map(float, last.split())
    assert not failed, f"{failed:.0f} requests failed"
    return rate, median / 1000, tail / 1000


def report(name: str, url: str, body: str, seconds: int) -> float:
    load(url, body, 2, 3)
    (_, median, tail), (rate, _, busy) = (load(url, body, n, seconds) for n in (1, 4))
    alone = f"p50 {median:5.2f} p99 {tail:5.2f} ms"
    print(f"  {name:<22} {alone}; four at once: {rate:5.0f}/s, p99 {busy:5.1f} ms", flush=True)
    return rate


def soak(folder: Path, seconds: int) -> None:
    with started(folder, "/readyz", "reco", "serve", "--workers", "2") as (url, server):
        for _ in range(4):
            rate = load(f"{url}/v1/recommend", OURS, 8, seconds // 4)[0]
            arrays = [
                [m for m in child.memory_maps() if "/serving/" in m.path]
                for child in server.children()
            ]
            sizes = [
                child.memory_full_info().uss >> 20
                for child, maps in zip(server.children(), arrays, strict=True)
                if maps
            ]
            mapped = [m for maps in arrays for m in maps]
            resident, share = (sum(getattr(m, key) for m in mapped) >> 20 for key in ("rss", "pss"))
            print(
                f"  {rate:5.0f}/s; the workers' own MiB {sizes}; arrays {resident} MiB in {share}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(MODELS))
    parser.add_argument("--seconds", type=int, default=8, help="of each measurement")
    parser.add_argument("--soak", type=int, default=120, help="seconds, with the last model")
    options = parser.parse_args()
    describe("Serving", "mlflow", "fastapi", "uvicorn")
    events = long_tailed_events(USERS, ITEMS, EVENTS)
    events["timestamp"] = 1_700_000_000 + np.random.default_rng(0).integers(10**7, size=len(events))
    items = events[["item"]].drop_duplicates()
    data = reco.load(events, items.assign(category="kind " + (items["item"] % 40).astype(str)))
    for kind in options.kinds:
        print(kind)
        with TemporaryDirectory() as name:
            source = champion(folder := Path(name), data, kind)
            with started(folder, "/readyz", "reco", "serve") as (url, _):
                ours = report("reco serve", f"{url}/v1/recommend", OURS, options.seconds)
                with_rules = '{"user": "%d", "placement": "home"}'
                report("with three rules", f"{url}/v1/recommend", with_rules, options.seconds)
            peer = "mlflow", "models", "serve", "-m", source, "--env-manager", "local"
            with started(folder, "/ping", *peer) as (url, _):
                theirs = report(
                    "mlflow models serve", f"{url}/invocations", THEIRS, options.seconds
                )
            print(f"  {ours / theirs:.1f}x")
            if options.soak and kind == options.kinds[-1]:
                soak(folder, options.soak)
