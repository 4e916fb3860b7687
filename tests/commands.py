"""The `reco` command, as a process of its own."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from forking import forking
from reco.ops.parts import BATCHED_WRITES, TEMPORARY, temporary_prefect_part
from reco.ops.project import Project
from reco.ops.stack import Stack
from support import BIN

until_the_end = ExitStack()


def command(*arguments, cwd, env=None, status=0, installed=False):
    """Gives the finished process.

    It forks from one that is ready, and reports to one Prefect server for all the tests.
    `installed` runs the program itself, which starts its own server, and takes four times as long.
    """
    if installed:
        done = subprocess.run(
            [BIN / "reco", *map(str, arguments)],
            cwd=cwd,
            env=environment() | (env or {}),
            capture_output=True,
            text=True,
        )
    else:
        if arguments[0] == "run":
            prepare_registry(cwd)
        done = _ready()(*arguments, cwd=cwd, env=env)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def document(*arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(command(*arguments, "--json", **options).stdout, parse_constant=refuse)


def environment():
    """Without what flows that ran in this process have set."""
    return {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}


def prepare_registry(folder):
    """MLflow takes seconds to make its tables, so a folder gets a copy of empty ones."""
    if not (project := Project(folder)).has_registry:
        for name in ("mlflow.db", "mlflow.version"):
            shutil.copy(_with_an_empty_registry().state / name, project.create())


@cache
def _with_an_empty_registry():
    from reco.ops.client import connect

    connect(project := _scratch_project())
    return project


@cache
def _ready():
    project = _scratch_project()
    stack = until_the_end.enter_context(Stack(project))
    server = temporary_prefect_part(project)
    server.env.update(BATCHED_WRITES)  # This one lives long.
    stack.start(server)
    shared = {key: value for key, value in server.env.items() if key != TEMPORARY}
    run = until_the_end.enter_context(forking(environment() | shared))
    stack.wait_for(server)
    return run


def _scratch_project():
    return Project(Path(until_the_end.enter_context(TemporaryDirectory())))
