"""Dataclasses on disk without pickle: a JSON manifest, `.npy` arrays and Parquet tables."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from reco.arrays import sparse
from reco.core.model import Model, as_model, model_kinds
from reco.core.scorer import Fitted
from reco.data.attributes import as_frame
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.ratings import RatingScale
from reco.data.splits import Holdout
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError
from reco.files import draft_of, write_text

T = TypeVar("T")

FORMAT = 1
MANIFEST = "manifest.json"

_OUR_FILE = re.compile(r"[0-9a-f]{16}\.(npy|parquet)|\..*\.[0-9a-f]{32}")  # Content, or a draft.
_DATA_TYPES = (Dataset, Histories, Holdout, RatingScale, Vocabulary)


def save(value: object, folder: Path) -> None:
    """Files are named by content and the manifest comes last, so a crash leaves the old value."""
    if folder.exists() and not _replaceable(folder):
        raise InputError(f"{folder} holds other files. Save to a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder)
    content = writer.encode(value)
    manifest = {"format": FORMAT, "content": content, "checksums": writer.checksums}
    write_text(folder / MANIFEST, json.dumps(manifest, indent=1))
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name) and path.name not in writer.checksums:
            path.unlink()


def load(folder: Path, expected: type[T]) -> T:
    """Reads what `save` wrote, with arrays memory-mapped. A file never decides what is imported."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no saved {expected.__name__}: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise InputError(f"{folder} was saved by a newer reco. Upgrade reco to open it.")
        value = _Reader(folder, manifest["checksums"], expected).decode(manifest["content"])
    except InputError:
        raise
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error!r}). Save or copy it again.") from error
    if not isinstance(value, expected):
        raise InputError(f"{folder} holds a {type(value).__name__}, not a {expected.__name__}.")
    return value


def cached(folder: Path, expected: type[T], make: Callable[[], T]) -> T:
    """What `folder` holds; if that is nothing or damaged, what `make` gives, saved there."""
    with suppress(InputError):
        return load(folder, expected)
    value = make()
    shutil.rmtree(folder, ignore_errors=True)
    save(value, folder)
    return value


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.checksums: dict[str, str] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str():
                return value
            case np.number() | np.bool_():
                return value.item()
            case tuple():
                return [self.encode(member) for member in value]
            case datetime():
                return {"time": value.isoformat()}
            case Model():
                return {"model": value.model_dump(mode="json")}
            case np.ndarray():
                name = self._write("npy", lambda file: np.save(file, value, allow_pickle=False))
                return {"array": name}
            case csr_array():
                parts = value.indptr, value.indices, value.data, int(value.shape[1])
                return {"sparse": self.encode(parts)}
            case pd.Index():
                return {"ids": self.encode(pd.DataFrame({"id": value}))}
            case pd.DataFrame():
                table = pa.Table.from_pandas(value, preserve_index=False).replace_schema_metadata()
                name = self._write("parquet", lambda file: pq.write_table(table, file))
                return {"table": name, "rows": len(value)}
            case _ if is_dataclass(value):
                stored = [one.name for one in fields(value) if one.metadata.get("stored", True)]
                content = {name: self.encode(getattr(value, name)) for name in stored}
                return {"class": _name_of(type(value)), "fields": content}
        raise TypeError(f"A {type(value).__name__} cannot be stored.")

    def _write(self, suffix: str, fill: Callable[[BinaryIO], object]) -> str:
        draft = draft_of(self._folder / suffix)
        with draft.open("wb") as file:
            fill(file)
        checksum = _checksum(draft)
        name = draft.replace(self._folder / f"{checksum[:16]}.{suffix}").name
        self.checksums[name] = checksum
        return name


class _Reader:
    def __init__(self, folder: Path, checksums: dict[str, str], expected: type) -> None:
        self._folder = folder
        self._checksums = checksums
        self._classes = {expected.__name__: expected} | _classes_by_name()

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return tuple(self.decode(member) for member in node)
            case {"time": text}:
                return datetime.fromisoformat(text)
            case {"model": settings}:
                return as_model(settings)
            case {"array": name}:
                # Copy-on-write, since numba would compile every kernel again for read-only arrays.
                return np.asarray(np.load(self._checked(name), mmap_mode="c", allow_pickle=False))
            case {"sparse": parts}:
                return sparse(*self.decode(parts))
            case {"ids": table}:
                return pd.Index(self.decode(table)["id"], dtype="str").rename(None)
            case {"table": name, "rows": rows}:
                return as_frame(pq.ParquetFile(self._checked(name)).read(), rows)
            case {"class": name, "fields": content}:
                return self._classes[name](**{key: self.decode(content[key]) for key in content})
        return node

    def _checked(self, name: str) -> Path:
        path = self._folder / Path(name).name
        if _checksum(path) != self._checksums[name]:
            raise ValueError(f"{name} does not match its checksum")
        return path


def _replaceable(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    others = {path.name for path in folder.iterdir() if not _OUR_FILE.fullmatch(path.name)}
    return not others or (
        others == {MANIFEST} and b'"checksums"' in (folder / MANIFEST).read_bytes()
    )


def _classes_by_name() -> dict[str, type]:
    """A built-in class keeps its name. Else the latest has it, as when a notebook runs again."""
    model_kinds()  # Defining the models defines their scorers.
    classes = sorted((*_DATA_TYPES, *_subclasses(Fitted)), key=_is_built_in)
    return {known.__name__: known for known in classes}


def _name_of(stored: type) -> str:
    name = stored.__name__
    if not _is_built_in(stored) and _is_built_in(_classes_by_name().get(name, stored)):
        raise InputError(
            f"{stored.__module__}.{name} would be loaded as reco's own {name}. Rename it."
        )
    return name


def _is_built_in(known: type) -> bool:
    return known.__module__.startswith("reco.")


def _subclasses(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return children + [later for child in children for later in _subclasses(child)]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
