"""Several servers as child processes, on loopback, that start and stop together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from sqlalchemy import URL

from reco.errors import InputError
from reco.ops.project import Project

HOST = "127.0.0.1"

_SECONDS_TO_START, _SECONDS_TO_STOP = 300, 30


@dataclass(frozen=True)
class Part:
    name: str
    module: Sequence[str]
    """And its arguments."""
    port: int | None = None
    health: str = ""
    env: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"


def mlflow_part(project: Project, port: int) -> Part:
    """It only shows the embedded store, which runs go on writing to directly."""
    store = URL.create("sqlite", database=str(project.state / "mlflow.db")).render_as_string()
    options = ["--backend-store-uri", store, "--no-serve-artifacts", "--workers", "1"]
    options += ["--default-artifact-root", project.artifacts.as_uri()]
    module = ["mlflow", "server", "--host", HOST, "--port", str(port), *options]
    return Part("MLflow", module, port, "/health", {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})


def prefect_part(project: Project, port: int) -> Part:
    env = {
        "PREFECT_HOME": str(project.state / "prefect"),
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default any site's page may call it, and so start runs.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port},http://localhost:{port}",
    }
    module = ["prefect", "server", "start", "--host", HOST, "--port", str(port)]
    return Part("Prefect", module, port, "/api/health", env)


def run_together(
    project: Project, stages: Sequence[Sequence[Part]], ready: Callable[[], None]
) -> None:
    """Each stage starts when the one before it answers. All end on a signal, or if one dies."""
    for part in (part for stage in stages for part in stage if part.port):
        try:
            socket.create_server((HOST, part.port)).close()
        except OSError:
            option = f"--{part.name.lower()}-port"
            raise InputError(
                f"Port {part.port}, for {part.name}, is taken. Choose another with {option}."
            ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    running: dict[Path, subprocess.Popen[bytes]] = {}

    def wait_a_moment() -> None:
        time.sleep(0.25)
        for log, process in running.items():
            if process.poll() is not None:
                last = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
                raise RuntimeError(f"A part has stopped. The end of {log}:\n{last}")

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        for stage in stages:
            for part in stage:
                log = project.create() / "logs" / f"{part.name.lower()}.log"
                running[log] = process = _start(part, project, log)
                stack.callback(_stop, process)
            deadline = time.monotonic() + _SECONDS_TO_START
            while waiting := [part.name for part in stage if not _answers(part)]:
                if time.monotonic() > deadline:
                    raise RuntimeError(
                        f"{waiting[0]} does not answer. See {project.state / 'logs'}."
                    )
                wait_a_moment()
        ready()
        while True:
            wait_a_moment()


def _start(part: Part, project: Project, log: Path) -> "subprocess.Popen[bytes]":
    log.parent.mkdir(exist_ok=True)
    # A folder named like a library, in the project, must not shadow it.
    env = os.environ | {"PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"} | part.env
    with log.open("wb") as file:
        return subprocess.Popen(
            [sys.executable, "-m", *part.module],
            cwd=project.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,  # So that Ctrl-C reaches only us, and they stop in order.
        )


def _answers(part: Part) -> bool:
    with suppress(httpx.TransportError):
        return not part.port or httpx.get(part.url + part.health, trust_env=False).is_success
    return False


def _stop(process: "subprocess.Popen[bytes]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A second Ctrl-C would leave the rest running.
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
