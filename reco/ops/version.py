"""A registered version, and its local copy. Neither needs MLflow, which is slow to import."""

import json
import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from reco.core.model import Model, as_model
from reco.errors import InputError
from reco.ops.project import Project
from reco.recommender.recommender import Recommender

SAVED_FOLDER = "recommender"
PREFIX = "reco."
HISTORY = "history."

_CHAMPION = """
    SELECT version, run_id, source, creation_time, json_group_object(key, value)
    FROM registered_model_aliases
    JOIN model_versions USING (name, version) JOIN model_version_tags USING (name, version)
    WHERE name = ? AND alias = 'champion' GROUP BY version
"""


class Entry(BaseModel):
    """One line of the history."""

    time: datetime
    outcome: str
    version: str
    """The champion afterwards."""
    reason: str


@dataclass(frozen=True)
class Version:
    number: str
    run_id: str
    source: str
    tags: dict[str, str]
    created: datetime

    @classmethod
    def of(
        cls, number: object, run_id: str, source: str, milliseconds: int, tags: Mapping[str, str]
    ) -> Self:
        ours = {key.removeprefix(PREFIX): tags[key] for key in tags if key.startswith(PREFIX)}
        return cls(
            str(number), run_id, source, ours, datetime.fromtimestamp(milliseconds / 1000, UTC)
        )

    @property
    def path(self) -> str:
        """Among its run's artifacts."""
        return f"models/{self.source.rsplit('/', 1)[-1]}"

    def copy_in(self, project: Project) -> Path:
        return project.state / "models" / f"{self.run_id}-{Path(self.path).name}"

    def load_copy(self, project: Project) -> Recommender:
        return Recommender.load(self.copy_in(project) / self.path / "data" / SAVED_FOLDER)

    @property
    def model(self) -> Model:
        if "model" not in self.tags:
            raise InputError(f"Version {self.number} was not registered by reco.")
        return as_model(json.loads(self.tags["model"]))

    @property
    def fit(self) -> tuple[str, str]:
        """Its recipe and the fingerprint of its data."""
        return self.model.recipe, self.tags["data"]

    @property
    def rejected(self) -> str | None:
        """What a rollback rejected: its whole "recipe", or only this "fit" of it."""
        return self.tags.get("rejected")

    @property
    def read_at(self) -> int:
        """It has learned from what the event store had received by this time."""
        return int(self.tags.get("read_at", 0))

    @property
    def history(self) -> list[Entry]:
        entries = (text for key, text in self.tags.items() if key.startswith(HISTORY))
        return [Entry.model_validate_json(text) for text in entries]


def champion_at_hand(project: Project, name: str) -> tuple[Version, Recommender] | None:
    """If the registry is the embedded one, and there is a sound copy. Else MLflow must be asked."""
    for version in embedded_champions(project, name) or ():
        with suppress(InputError), project.lock("download"):
            return version, version.load_copy(project)
    return None


def embedded_champions(project: Project, name: str) -> list[Version] | None:
    """None if MLflow's own tables cannot tell."""
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return None
    address = f"{(project.state / 'mlflow.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as store:
        rows = store.execute(_CHAMPION, [name]).fetchall()
        return [Version.of(*row[:-1], tags=json.loads(row[-1])) for row in rows]  # type: ignore[misc]
    return None
