"""One run's folder. Each stage reads what earlier stages left there, and adds its own file."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from pydantic import BaseModel, TypeAdapter

from reco.core import store
from reco.core.fitter import Fitter
from reco.data.dataset import Dataset, microseconds
from reco.data.profile import SplitProfile
from reco.data.snapshot import Snapshot
from reco.data.splits import Split, split
from reco.errors import InputError
from reco.evaluation.evidence import Evidence
from reco.evaluation.gate import Decision, Standing
from reco.evaluation.leaderboard import Candidate
from reco.experiments.analysis import AbResult
from reco.files import code_digest, write_text
from reco.ops.project import Project
from reco.ops.settings import Settings
from reco.report.summary import Summary, Validation
from reco.tuning.auto import Auto, Tuning

if TYPE_CHECKING:
    from reco.ops.registry import Registry

T = TypeVar("T")

_NAME = "%Y%m%d-%H%M%S-%f"


class Registration(BaseModel):
    run_id: str
    """In MLflow."""
    versions: dict[str, str]
    """By recipe."""


class _JsonFile(Generic[T]):
    """An attribute that lives in the run's folder, written by the named flow."""

    def __init__(self, kind: type[T], flow: str) -> None:
        self._adapter, self._flow = TypeAdapter(kind), flow

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"{name}.json"

    @overload
    def __get__(self, run: None, owner: type) -> Self: ...
    @overload
    def __get__(self, run: "Run", owner: type) -> T: ...
    def __get__(self, run: "Run | None", owner: type) -> Any:
        if run is None:
            return self
        if not self.is_in(run):
            raise InputError(f"Run the flow '{self._flow}' on {run.folder} first.")
        return self._adapter.validate_json((run.folder / self._name).read_bytes())

    def __set__(self, run: "Run", value: T) -> None:
        write_text(run.folder / self._name, self._adapter.dump_json(value, indent=1).decode())

    def is_in(self, run: "Run") -> bool:
        return (run.folder / self._name).exists()


@dataclass
class Run:
    folder: Path

    settings = _JsonFile(Settings, "validate")
    validation = _JsonFile(Validation, "validate")
    snapshot = _JsonFile(Snapshot, "validate")
    split_profile = _JsonFile(SplitProfile, "build_matrices")
    tuning = _JsonFile(Tuning, "train")
    trained = _JsonFile(list[Candidate], "train")
    leaderboard = _JsonFile(list[Candidate], "evaluate")
    standing = _JsonFile(Standing, "evaluate")
    evidence = _JsonFile(Evidence, "evaluate")
    registration = _JsonFile(Registration, "register")
    decision = _JsonFile(Decision, "promote")
    ab = _JsonFile(AbResult, "simulate_ab")
    summary = _JsonFile(Summary, "pipeline")

    @classmethod
    def start(cls, project: Project, settings: Settings) -> Self:
        project.create()
        run = cls(project.runs / datetime.now(UTC).strftime(_NAME))
        run.settings = settings
        return run

    @classmethod
    def latest_first(cls, project: Project) -> Iterator[Self]:
        return map(cls, sorted(project.runs.glob("[0-9]*"), reverse=True))

    @property
    def project(self) -> Project:
        return Project(self.folder.resolve().parents[2])

    @property
    def registry(self) -> "Registry":
        from reco.ops.registry import Registry  # Reading and checking need no MLflow.

        return Registry(self.project, self.settings.registered_name)

    @property
    def fingerprint(self) -> str:
        return self.validation.profile.fingerprint

    @property
    def dataset(self) -> Dataset:
        return _dataset(self._data_folder(self.fingerprint))

    @property
    def exported(self) -> Dataset:
        """Without the event store's events."""
        fingerprint = self.validation.exported or self.fingerprint
        same = fingerprint == self.fingerprint
        return self.dataset if same else store.load(self._data_folder(fingerprint), Dataset)

    @property
    def began(self) -> datetime:
        return datetime.strptime(self.folder.name, _NAME).replace(tzinfo=UTC)

    @property
    def started(self) -> int:
        """In microseconds. The run learns from what the event store had received by then."""
        return microseconds(self.began)

    @property
    def split(self) -> Split:
        return _split(self._data_folder(self.fingerprint), self._cache)

    @property
    def fitter(self) -> Fitter:
        return _fitter(self._cache)

    @property
    def signature(self) -> str:
        """Equal for runs with the same data, candidates, placements and policy."""
        recipes = sorted({model.recipe for model in self.settings.candidates(self.dataset)})
        stated = (
            self.fingerprint,
            recipes,
            self.settings.all_placements,
            self.settings.promotion.policy,
        )
        return hashlib.sha256(repr(stated).encode()).hexdigest()[:16]

    def keep(self, data: Dataset) -> None:
        store.cached(self._data_folder(data.fingerprint), Dataset, lambda: data)

    def free_memory(self) -> None:
        """Of the parts and their fits. What is needed again is read from the cache."""
        self.fitter.forget_all()
        _split.cache_clear()

    def keep_tuning(self, auto: Auto, tuning: Tuning) -> None:
        self.tuning = tuning
        write_text(self._cache / f"tuning-{auto.recipe}.json", tuning.model_dump_json())

    def unfinished_tuning(self, auto: Auto) -> Tuning | None:
        """What a run on this data had found when it was cut short."""
        with suppress(FileNotFoundError, ValueError):
            kept = self._cache / f"tuning-{auto.recipe}.json"
            return Tuning.model_validate_json(kept.read_bytes())
        return None

    def finish(self) -> None:
        """A later run that is forced tunes afresh."""
        for kept in self._cache.glob("tuning-*.json"):
            kept.unlink()

    def _data_folder(self, fingerprint: str) -> Path:
        return self.project.state / "data" / fingerprint

    @property
    def _cache(self) -> Path:
        return self.project.state / "cache" / f"{self.fingerprint}-{code_digest()}"


# Stages of one process share the loaded data, and with it the matrices that were built from it.
@lru_cache(maxsize=1)
def _dataset(folder: Path) -> Dataset:
    if not folder.exists():
        raise InputError("This run's copy of the data is gone. `reco run --force` reads it again.")
    return store.load(folder, Dataset)


@lru_cache(maxsize=1)
def _split(data: Path, cache: Path) -> Split:
    return store.cached(cache / "split", Split, lambda: split(_dataset(data)))


@lru_cache(maxsize=1)
def _fitter(cache: Path) -> Fitter:
    return Fitter(cache)
