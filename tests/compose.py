"""The compose file's services as real processes, with its own commands and environment.

Folders stand in for the volumes, free ports on loopback for the hosts, and the installed
PostgreSQL for its image.
"""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg

from postgres import Postgres, postgres_programs
from sites import eventually
from support import BIN, free_port, lacking

ROOT = Path(__file__).parents[1]
PORTS = {"postgres": "5432", "mlflow": "5000", "prefect": "4200", "api": "8000", "runner": "8080"}


def resolved(project=None):
    """What compose itself makes of the file."""
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]) or subprocess.call(
        [*program, "version"], stdout=subprocess.DEVNULL
    ):
        lacking("docker-compose")
    env = os.environ | {"RECO_PROJECT": str(project or "")}
    text = subprocess.check_output(
        [*program, "config", "--format", "json"], cwd=ROOT, env=env, text=True
    )
    return json.loads(text.replace("$$", "$"))


class Compose(ExitStack):
    def __init__(self, folder, project=None):
        super().__init__()
        self.folder, self.services = folder, resolved(project)["services"]
        self.ports = {port: str(free_port()) for port in PORTS.values()}
        self._processes, self._postgres = {}, None
        self._paths = {"/home/reco": folder / "home"}
        for service in self.services.values():
            for volume in service.get("volumes", []):
                self._paths[volume["target"]] = folder / volume["target"].strip("/")
        for path in self._paths.values():
            path.mkdir(parents=True, exist_ok=True)
        self.project = self._paths["/project"]
        shutil.copytree(self._mounted("runner", "/project"), self.project, dirs_exist_ok=True)
        # The kernels that the tests have compiled already.
        self._paths = {"/project/.reco/kernels": ""} | self._paths

    def up(self, *names):
        """With what they depend on. As compose does, it waits for that to be healthy first."""
        needs, wanted = {}, list(names or self.services)
        for name in wanted:
            needs[name] = list(self.services[name].get("depends_on", ()))
            wanted += [other for other in needs[name] if other not in wanted]
        for name in TopologicalSorter(needs).static_order():
            self.wait_for(*needs[name])
            self.start(name)
        self.wait_for(*needs)

    def start(self, name):
        service = self.services[name]
        if name == "postgres":
            return self._postgres.start() if self._postgres else self._make_postgres(service)
        command = [*(service.get("entrypoint") or ()), *service["command"]]
        with (self.folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                map(self.local, command),
                cwd=self.local(service.get("working_dir", "/home/reco")),
                env=self._environment(name),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.callback(self.kill, name)
        return None

    def kill(self, name):
        if name == "postgres":
            self._postgres.kill()
        elif process := self._processes.pop(name, None):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_for(self, *names):
        for name in names:
            eventually(lambda name=name: self._is_healthy(name), 600, pause=1)

    def process(self, name):
        return self._processes[name]

    def url(self, name):
        return f"http://127.0.0.1:{self.ports[PORTS[name]]}"

    def secret(self, name):
        return (self._paths["/secrets"] / name).read_text().strip()

    def variables(self, name):
        """What its process sees, secrets included."""
        show = [*self.services[name]["entrypoint"], "env", "-0"]
        listed = subprocess.check_output(
            map(self.local, show), env=self._environment(name), text=True
        )
        return dict(line.split("=", 1) for line in listed.split("\0") if line)

    def local(self, text):
        text = re.sub(rf"(?<=[/@\"])({'|'.join(PORTS)})(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
        folders = "|".join(map(re.escape, self._paths))
        return re.sub(rf"(?<![\w/])({folders})\b", lambda path: str(self._paths[path[0]]), text)

    def _environment(self, name):
        stated = self.services[name].get("environment", {})
        programs = os.pathsep.join(map(str, [BIN, postgres_programs(), os.defpath]))
        own = {"PATH": programs, "HOME": self.local("/home/reco"), "PYTHONUNBUFFERED": "1"}
        return own | {key: self.local(value) for key, value in stated.items()}

    def _is_healthy(self, name):
        check, process = self.services[name].get("healthcheck"), self._processes.get(name)
        status = process and process.poll()
        assert status is None or not (status or check), (self.folder / f"{name}.log").read_text()
        if not check:
            return status == 0
        command, env = map(self.local, check["test"][1:]), self._environment(name)
        return subprocess.run(command, env=env, capture_output=True).returncode == 0

    def _mounted(self, name, target):
        volumes = self.services[name]["volumes"]
        return Path(next(one["source"] for one in volumes if one["target"].startswith(target)))

    def _make_postgres(self, service):
        """As the image's own entrypoint would."""
        user, file = (
            service["environment"][f"POSTGRES_{key}"] for key in ("USER", "PASSWORD_FILE")
        )
        password = Path(self.local(file)).read_text().strip()
        self._postgres = self.enter_context(Postgres(self.ports["5432"], password, user))
        script = self._mounted("postgres", "/docker-entrypoint-initdb.d").read_text()
        with psycopg.connect(self._postgres.url, autocommit=True) as connection:
            for statement in [f"CREATE DATABASE {user}", *script.splitlines()]:
                connection.execute(statement)
