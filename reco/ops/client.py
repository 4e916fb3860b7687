"""The way to MLflow: the server in `MLFLOW_TRACKING_URI`, or else SQLite in the project."""

import os
from functools import cache

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from reco.ops.project import Project


def tracking_uri(project: Project) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{project.state / 'mlflow.db'}"


def connect(project: Project) -> MlflowClient:
    return _connect(project, tracking_uri(project))


def is_absent(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_DOES_NOT_EXIST")


def is_taken(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_ALREADY_EXISTS")


@cache
def _connect(project: Project, uri: str) -> MlflowClient:
    # Two processes that create one SQLite store at once both crash.
    with project.lock("mlflow"):
        return MlflowClient(uri, uri)
