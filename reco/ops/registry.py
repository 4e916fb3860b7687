"""One registered model in MLflow: its versions, their aliases and what happened to them."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from reco.errors import NO_CHAMPION, InputError
from reco.ops.client import connect, is_absent, is_taken
from reco.ops.lease import lease
from reco.ops.project import Project
from reco.ops.version import HISTORY, PREFIX, Entry, Version
from reco.recommender.recommender import Recommender

Alias: TypeAlias = Literal["champion", "challenger", "previous"]
ALIASES: tuple[Alias, ...] = ("champion", "challenger", "previous")
Moves: TypeAlias = dict[Alias, str | None]

_MOVING = "moving"
_LONGEST_DESCRIPTION = 5000


class Registry:
    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self.client = connect(project)

    @contextmanager
    def lock(self) -> Iterator[Callable[[Moves], None]]:
        """Gives the way to move aliases, which must be read again once inside.

        MLflow moves one at a time. So the moves are noted first, and the next holder finishes
        those of one who died.
        """
        with lease(self.client, self.name) as is_held:

            def move(moves: Moves) -> None:
                if not is_held():
                    raise RuntimeError(
                        "This took so long that it lost the registry's lock. Try again."
                    )
                self.set_note(_MOVING, json.dumps(moves))
                for alias, number in moves.items():
                    self.set_alias(alias, number)
                self.set_note(_MOVING, "")

            if unfinished := self.note(_MOVING):
                move(json.loads(unfinished))
            yield move

    def recover(self) -> None:
        if self.note(_MOVING):
            with self.lock():
                pass

    def aliases(self) -> dict[str, str | None]:
        return {alias: self.alias(alias) for alias in ALIASES}

    def alias(self, alias: Alias) -> str | None:
        """Asking for the registered model would tell them all, but reads every version."""
        try:
            return str(self.client.get_model_version_by_alias(self.name, alias).version)
        except MlflowException as error:
            if not (is_absent(error) or "not found" in error.message):
                raise
            return None

    def set_alias(self, alias: Alias, number: str | None) -> None:
        if number is not None:
            self.client.set_registered_model_alias(self.name, alias, number)
        elif self.alias(alias) is not None:
            self.client.delete_registered_model_alias(self.name, alias)

    def versions(self, where: str = "") -> list[Version]:
        """The oldest first. `where` is a filter of MLflow's."""
        chosen = " AND ".join(filter(None, [f"name = '{self.name}'", where]))
        found, token = [], None
        while True:
            # Pages are offsets, so in the default order a change between two would skip a version.
            page = self.client.search_model_versions(chosen, 1000, ["version_number ASC"], token)
            found += [_version(entry) for entry in page]
            if not (token := page.token):
                return found

    def rejected_versions(self) -> list[Version]:
        return self.versions(f"tags.`{PREFIX}rejected` != ''")

    def versions_fitted_on(self, fingerprint: str) -> list[Version]:
        return self.versions(f"tags.`{PREFIX}data` = '{fingerprint}'")

    def version(self, reference: str) -> Version:
        """By number or alias."""
        number = self.alias(reference) if reference in ALIASES else reference
        if number is None:
            remedy = "`reco run --models NAME` makes one. " * (reference == "challenger")
            lack = f"'{self.name}' has no {reference}. {remedy}`reco status` shows what it has."
            raise InputError(lack if self.alias("champion") else NO_CHAMPION)
        try:
            if number.isascii() and number.isdecimal() and len(number) < 10:
                return _version(self.client.get_model_version(self.name, number))
        except MlflowException as error:
            if not is_absent(error):
                raise
        raise InputError(
            f"'{self.name}' has no version {number}. `reco status` lists its versions."
        )

    def tag(self, number: str, key: str, value: str | None) -> None:
        if value is None:
            self.client.delete_model_version_tag(self.name, number, PREFIX + key)
        else:
            self.client.set_model_version_tag(self.name, number, PREFIX + key, value)

    def note(self, key: str) -> str | None:
        """A tag of the registered model as a whole."""
        try:
            tags: dict[str, str] = self.client.get_registered_model(self.name).tags
        except MlflowException as error:
            if not is_absent(error):
                raise
            return None
        return tags.get(PREFIX + key)

    def set_note(self, key: str, value: str) -> None:
        self.client.set_registered_model_tag(self.name, PREFIX + key, value)

    def record(self, number: str, outcome: str, reason: str) -> None:
        entry = Entry(time=datetime.now(UTC), outcome=outcome, version=number, reason=reason[:2000])
        self.tag(number, f"{HISTORY}{entry.time:%Y%m%dT%H%M%S.%f}", entry.model_dump_json())
        self.describe(number, f"{outcome.replace('_', ' ').capitalize()}. {entry.reason}")

    def describe(self, number: str, news: str) -> None:
        """MLflow's pages show a version's description, so the latest news of it comes first."""
        earlier = self.client.get_model_version(self.name, number).description or ""
        lines = f"{datetime.now(UTC):%Y-%m-%d}: {news}\n\n{earlier}"
        self.client.update_model_version(self.name, number, lines[:_LONGEST_DESCRIPTION].strip())

    def register(self, saved: Path, model: Recommender, run_id: str, tags: dict[str, str]) -> str:
        """`saved` is a folder named `SAVED_FOLDER`. It is uploaded before the version exists."""
        from reco.ops.pyfunc import save_pyfunc

        path = f"models/{model.model.kind}-{model.model.recipe}"
        with TemporaryDirectory(dir=self.project.state) as scratch:
            save_pyfunc(saved, Path(scratch, "model"))
            self.client.log_artifacts(run_id, str(Path(scratch, "model")), path)
        try:
            self.client.create_registered_model(self.name)
        except MlflowException as error:
            if not is_taken(error):
                raise
        until = model.trained_until
        tags = tags | {
            "kind": model.model.kind,
            "model": model.model.model_dump_json(),
            "data": model.fingerprint,
            "trained_until": until.isoformat() if until else "",
        }
        source = f"{self.client.get_run(run_id).info.artifact_uri}/{path}"
        tags = {PREFIX + key: value for key, value in tags.items()}
        return str(self.client.create_model_version(self.name, source, run_id, tags).version)

    def load(self, version: Version, fresh: bool = False) -> Recommender:
        """From a local copy, which is fetched when it is absent, damaged or wanted fresh."""
        if "retired" in version.tags:
            raise InputError(
                f"Version {version.number} was cleaned up. `versions` under [keep] keeps more."
            )
        path, copy = version.path, version.copy_in(self.project)
        with self.project.lock("download"):
            with suppress(InputError):
                if not fresh:
                    return version.load_copy(self.project)
            shutil.rmtree(copy, ignore_errors=True)
            copy.mkdir(parents=True)
            if not self.client.list_artifacts(version.run_id, path):
                raise InputError(
                    f"The files of version {version.number} are gone from MLflow. "
                    "`reco run --force` makes a new version."
                )
            self.client.download_artifacts(version.run_id, path, str(copy))
            return version.load_copy(self.project)

    def delete_files(self, version: Version) -> None:
        """Its entry stays, with its history and any hold."""
        root, _, name = version.source.rpartition("/")
        get_artifact_repository(root, self.client.tracking_uri).delete_artifacts(name)

    def opens(self, version: Version) -> bool:
        try:
            self.load(version, fresh=True)
        except InputError:
            return False
        return True


def _version(entry: ModelVersion) -> Version:
    run_id, source = entry.run_id or "", entry.source or ""
    return Version.of(entry.version, run_id, source, entry.creation_timestamp, entry.tags)
