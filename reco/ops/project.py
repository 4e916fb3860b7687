"""Where a project keeps its state."""

from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock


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
    def demo(self) -> Path:
        return self.state / "demo"

    def create(self) -> Path:
        """The state folder, made if need be. It holds users' data, so git is told to ignore it."""
        self.state.mkdir(exist_ok=True)
        (self.state / ".gitignore").write_text("*\n")
        return self.state

    def lock(self, name: str) -> FileLock:
        """Among this machine's processes. The system frees it when its holder dies."""
        return FileLock(self.create() / f"{name}.lock")
