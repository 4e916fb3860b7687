"""Servers as child processes, on loopback, that start and stop together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path

from reco.errors import InputError
from reco.ops.project import Project
from reco.ops.tether import SECONDS_TO_STOP

HOST = "127.0.0.1"

_SECONDS_TO_START = 300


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

    def answers(self) -> bool:
        if not self.port:
            return True
        connection = HTTPConnection(HOST, self.port, timeout=10)
        try:
            connection.request("GET", self.health)
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()


class Stack(ExitStack):
    """Its parts stop when it is left, and also if this process is killed."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project, self._running = project, dict[Path, subprocess.Popen[bytes]]()

    def start(self, part: Part) -> None:
        log = self._project.create() / "logs" / f"{part.name.lower().replace(' ', '-')}.log"
        log.parent.mkdir(exist_ok=True)
        # A folder named like a library, in the project, must not shadow it.
        env = os.environ | {"PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"} | part.env
        with log.open("wb") as file:
            self._running[log] = process = subprocess.Popen(
                [sys.executable, "-m", "reco.ops.tether", *part.module],
                cwd=self._project.folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=file,
                stderr=file,
                start_new_session=True,  # So that Ctrl-C reaches only us, and they stop in order.
            )
        self.callback(_stop, process)

    def wait_for(self, part: Part) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while not part.answers():
            if time.monotonic() > deadline:
                logs = self._project.state / "logs"
                raise RuntimeError(f"{part.name} does not answer. See {logs}.")
            self.watch(0.05)

    def watch(self, seconds: float) -> None:
        time.sleep(seconds)
        for log, process in self._running.items():
            if process.poll() is not None:
                last = "\n".join(log.read_text(errors="replace").splitlines()[-5:])
                raise RuntimeError(f"A part has stopped. The end of {log}:\n{last}")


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
    with suppress(KeyboardInterrupt), Stack(project) as stack:
        for stage in stages:
            for part in stage:
                stack.start(part)
            for part in stage:
                stack.wait_for(part)
        ready()
        while True:
            stack.watch(0.25)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(SECONDS_TO_STOP)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
