"""Where a project keeps its state."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from reco.files import write_text


@dataclass(frozen=True)
class Project:
    folder: Path = field(default_factory=Path.cwd)

    @property
    def state(self) -> Path:
        return self.folder.resolve() / ".reco"

    @property
    def runs(self) -> Path:
        return self.state / "runs"

    @property
    def artifacts(self) -> Path:
        return self.state / "artifacts"

    @property
    def demo(self) -> Path:
        return self.state / "demo"

    @property
    def embedded_registry(self) -> str:
        from sqlalchemy import URL

        return URL.create("sqlite", database=str(self.state / "mlflow.db")).render_as_string()

    @property
    def has_registry(self) -> bool:
        return bool(os.environ.get("MLFLOW_TRACKING_URI")) or (self.state / "mlflow.db").exists()

    def create(self) -> Path:
        """Makes the state folder. It holds users' data, so it is kept from other users and git."""
        self.state.mkdir(0o700, exist_ok=True)
        if not (ignored := self.state / ".gitignore").exists():  # A full disk can still be read.
            with suppress(PermissionError):  # Someone else has made it for us.
                self.state.chmod(0o700)
            write_text(ignored, "*\n")
        return self.state

    def lock(self, name: str) -> FileLock:
        """Among this machine's processes. The system frees it when its holder dies."""
        return FileLock(self.create() / f"{name}.lock")
