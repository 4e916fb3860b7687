"""The way to MLflow: the server in `MLFLOW_TRACKING_URI`, or else SQLite in the project."""

import os
import sqlite3
from contextlib import closing
from functools import cache

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from reco.ops.project import Project

_STORED_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def connect(project: Project) -> MlflowClient:
    return _connect(project, os.environ.get("MLFLOW_TRACKING_URI") or project.embedded_registry)


def is_absent(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_DOES_NOT_EXIST")


def is_taken(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_ALREADY_EXISTS")


@cache
def _connect(project: Project, uri: str) -> MlflowClient:
    # Two processes that create one SQLite store at once both crash.
    with project.lock("mlflow"):
        client = MlflowClient(uri, uri)
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            _follow_the_folder(project)
        return client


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
