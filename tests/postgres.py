"""A real PostgreSQL server that lives as long as the tests."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psycopg

from support import lacking

PASSWORD = "s3cr3t-Passw0rd"


def new_database(server):
    name = f"test_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


def postgres_programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        lacking("PostgreSQL")
    return Path(found).parent


class Postgres(ExitStack):
    def __init__(self, port, password=PASSWORD, user="reco"):
        super().__init__()
        self.url = f"postgresql://{user}:{password}@127.0.0.1:{port}/postgres"
        self._programs, self._port = postgres_programs(), port
        self._owner = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._folder = self.enter_context(TemporaryDirectory())
        Path(self._folder, "password").write_text(password)
        if self._owner:
            shutil.chown(self._folder, self._owner)
        self._run(
            "initdb", "-U", user, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"
        )
        self.start()
        self.callback(self.kill)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def kill(self):
        if Path(self._folder, "data/postmaster.pid").exists():
            self._run("pg_ctl", "-m", "immediate", "stop")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._owner, check=True, stdout=subprocess.DEVNULL
        )
