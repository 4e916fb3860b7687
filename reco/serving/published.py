"""The versions that were found sound, as local copies. They outlast a restart and the registry."""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reco.feedback.store import EventStore
from reco.files import write_text
from reco.ops.project import Project
from reco.ops.settings import Settings
from reco.placements.catalogue import Catalogue
from reco.recommender.recommender import Recommender
from reco.serving.clerk import Clerk


class Copy(BaseModel):
    version: str
    folder: str
    read_at: int


class Published(BaseModel):
    aliases: dict[str, str] = {}
    copies: dict[str, Copy] = {}
    """By version."""
    problem: str | None = None


class Stockroom:
    """The follower writes here, and the workers read."""

    def __init__(self, project: Project, settings: Settings) -> None:
        self.folder = project.state / "serving" / settings.registered_name
        self._list, self._settings = self.folder / "published.json", settings

    def read(self) -> Published:
        with suppress(FileNotFoundError, ValidationError):
            return Published.model_validate_json(self._list.read_bytes())
        return Published()

    def publish(self, published: Published) -> None:
        """A worker keeps the arrays of a deleted copy for as long as it uses them."""
        write_text(self._list, published.model_dump_json(indent=1))
        kept = {copy.folder for copy in published.copies.values()}
        for folder in filter(Path.is_dir, self.folder.iterdir()):
            if folder.name not in kept:
                shutil.rmtree(folder)

    def clerk(self, copy: Copy, store: EventStore) -> Clerk:
        catalogue = Catalogue.of(Recommender.load(self.folder / copy.folder))
        return Clerk(copy.version, copy.read_at, catalogue, self._settings).told(store.news())
