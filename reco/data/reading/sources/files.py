"""From a path, glob, folder or URL to bytes."""

import lzma
import zlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit
from zipfile import BadZipFile, ZipFile

import fsspec
import pyarrow as pa

from reco.data.reading.limits import check_expansion, most_expanded
from reco.data.reading.location import Location
from reco.errors import InputError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_NOT_PLAIN_FOLDERS = {
    "_temporary": "is still being written, or its export failed",
    "_delta_log": "is a Delta table, whose files include deleted rows",
    ".hoodie": "is a Hudi table, whose files include deleted rows",
}


@dataclass(frozen=True, repr=False)
class File:
    location: Location
    system: Any
    path: str
    name: str

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Spark and Hive write as folders named `key=value`."""
        pairs = (folder.partition("=") for folder in PurePosixPath(self.name).parent.parts)
        return {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, equals, value in pairs
            if equals
        }

    def read(self) -> tuple[str, bytes]:
        """Its suffix and its content, both without the compression."""
        try:
            content: bytes = self.system.cat_file(self.path)
        except FileNotFoundError:
            raise InputError(f"There is no file {self.location}.") from None
        except Exception as error:  # Each file system has errors of its own.
            raise self.location.error(error) from None
        try:
            return _expanded(self.name, content)
        except (OSError, EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or cut short: {error}") from None


def files_at(location: Location) -> list[File]:
    """In the order of their names. Hidden files, such as Spark's `_SUCCESS`, are passed over."""
    address = location.address
    try:
        local = fsspec.filesystem("file")
        system, path = fsspec.url_to_fs(address) if location.is_url else (local, address)
        if address.startswith(("http://", "https://")):
            return [File(location, system, path, _url_name(location))]
        if system.isfile(path):
            return [File(location, system, path, PurePosixPath(path).name)]
        matches = [path] if system.isdir(path) else system.glob(path)
        paths = sorted({file for match in matches for file in system.find(match)})
        root = system._strip_protocol(path)
    except Exception as error:
        raise location.error(error) from None
    fixed = next((n for n, part in enumerate(root.split("/")) if set(part) & set("*?[")), None)
    depth = len(root.rstrip("/").split("/")) if fixed is None or matches == [path] else fixed
    files = []
    for file in paths:
        parts = file.split("/")[depth:]
        for folder in set(parts) & set(_NOT_PLAIN_FOLDERS):
            raise InputError(f"{location} {_NOT_PLAIN_FOLDERS[folder]}: it holds {folder}.")
        if not any(part.startswith(("_", ".", "~$")) and "=" not in part for part in parts):
            files.append(File(location, system, file, "/".join(parts)))
    if not files:
        raise InputError(f"There is no file {'in ' if matches == [path] else ''}{location}.")
    return files


def as_utf8(name: str, content: bytes, encoding: str | None) -> bytes:
    try:
        if encoding or not content.isascii():
            content = content.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding or 'UTF-8'} text. Save the file as UTF-8, "
            "or name its `encoding` (--encoding), such as cp1252 or utf-16."
        ) from None
    if b"\0" in content[:1024]:
        raise InputError(
            f"{name} holds NUL bytes. If it is UTF-16 text, name its `encoding` (--encoding). "
            "If it is no text, give it its suffix, such as .parquet, .xlsx or .gz."
        )
    return content


def _url_name(location: Location) -> str:
    path = urlsplit(str(location)).path or urlsplit(location.address).path
    return PurePosixPath(path).name or str(location)


def _expanded(name: str, content: bytes) -> tuple[str, bytes]:
    path = PurePosixPath(name.lower())
    stream: Any
    if path.suffix in _CODECS:
        stream = pa.input_stream(pa.py_buffer(content), _CODECS[path.suffix])
    elif path.suffix == ".xz":
        stream = lzma.open(BytesIO(content))  # noqa: SIM115
    elif path.suffix == ".zip":
        archive = ZipFile(BytesIO(content))
        members = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files, not one. Unpack it.")
        stream, path = archive.open(members[0]), PurePosixPath(f"{members[0].lower()}.zip")
    else:
        return path.suffix, content
    expanded = BytesIO()
    with stream:
        while expanded.tell() <= most_expanded(len(content)) and (block := stream.read(2**22)):
            expanded.write(block)
    check_expansion(name, len(content), expanded.tell())
    return PurePosixPath(path.stem).suffix, expanded.getvalue()
