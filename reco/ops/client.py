"""The way to MLflow: the server in `MLFLOW_TRACKING_URI`, or else SQLite in the project."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache
from urllib.parse import unquote, urlsplit

import mlflow
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from reco.errors import InputError
from reco.files import draft_of, write_text
from reco.ops.project import Project

_STORED_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def connect(project: Project) -> MlflowClient:
    _set_credentials_apart()
    return _connect(project, os.environ.get("MLFLOW_TRACKING_URI") or project.embedded_registry)


def is_absent(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_DOES_NOT_EXIST")


def is_taken(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_ALREADY_EXISTS")


def _set_credentials_apart() -> None:
    """MLflow repeats its address in errors, which go to Prefect's logs."""
    url = urlsplit(os.environ.get("MLFLOW_TRACKING_URI", ""))
    if url.scheme in ("http", "https") and url.username and url.password:
        os.environ.update(
            MLFLOW_TRACKING_URI=url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(),
            MLFLOW_TRACKING_USERNAME=unquote(url.username),
            MLFLOW_TRACKING_PASSWORD=unquote(url.password),
        )


@cache
def _connect(project: Project, uri: str) -> MlflowClient:
    # Two processes that create one SQLite store at once both crash.
    with project.lock("mlflow"):
        if os.environ.get("MLFLOW_TRACKING_URI"):
            return MlflowClient(uri, uri)
        note = project.state / "mlflow.version"
        if not (note.exists() and note.read_text() == mlflow.__version__):
            if (project.state / "mlflow.db").exists():
                _migrate(project)
            write_text(note, mlflow.__version__)
        client = MlflowClient(uri, uri)
        _follow_the_folder(project)
        return client


def _migrate(project: Project) -> None:
    """MLflow refuses an older one's tables. Its migrations are not atomic, so a copy stays."""
    backup = project.state / f"mlflow-before-{mlflow.__version__}.db"
    if not backup.exists():
        shutil.copy(project.state / "mlflow.db", draft := draft_of(backup))
        draft.replace(backup)
    command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", project.embedded_registry]
    if subprocess.run(command, capture_output=True).returncode:
        raise InputError(
            f"MLflow {mlflow.__version__} cannot open this project's registry. If a newer MLflow "
            f"made it, install that. The registry as it was is in {backup}."
        )


def _follow_the_folder(project: Project) -> None:
    """MLflow stores whole paths and cannot change them, yet a project may be moved or copied."""
    here = project.artifacts.as_uri()
    with closing(sqlite3.connect(project.state / "mlflow.db", timeout=60)) as store, store:
        for (former,) in store.execute(
            "SELECT DISTINCT artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%/.reco/artifacts' AND artifact_location != ?",
            [here],
        ).fetchall():
            for table, column in _STORED_PATHS:
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                store.execute(update, [former, here])
