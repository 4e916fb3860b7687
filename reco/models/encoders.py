"""Pretrained encoders of text and images, behind the `encoders` extra, and their vectors' cache."""

import hashlib
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from reco.arrays import Floats
from reco.errors import InputError
from reco.executor import blocks_of

_IMAGE_FILE = r"(?i).*\.(jpe?g|png|webp|gif|bmp|tiff?)"
_BATCH = 256
_IMAGES_AT_ONCE = 32


def installed() -> bool:
    return all(map(find_spec, ("sentence_transformers", "timm")))


def are_images(column: "pd.Series[Any]") -> bool:
    return bool(column.dtype == "str" and column.dropna().str.fullmatch(_IMAGE_FILE).all())


def encode_texts(encoder: str, texts: "pd.Series[str]") -> Floats:
    def encode(batch: list[str]) -> Floats:
        return np.asarray(_text_model(encoder).encode(batch, show_progress_bar=False))

    return _cached(encoder, texts, str.encode, encode)


def encode_images(encoder: str, paths: "pd.Series[str]") -> Floats:
    """Only local files are read: a cell must never make reco call an address."""

    def content(path: str) -> bytes:
        try:
            return Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"The image {path} cannot be read: {error.strerror}.") from None

    def encode(batch: list[str]) -> Floats:
        import torch

        model, prepare = _image_model(encoder)
        with torch.inference_mode():
            groups = (batch[rows] for rows in blocks_of(len(batch), _IMAGES_AT_ONCE))
            tensors = (torch.stack([prepare(_image(path)) for path in group]) for group in groups)
            return np.concatenate([model(tensor).numpy() for tensor in tensors])

    return _cached(encoder, paths, content, encode)


def _cached(
    encoder: str,
    cells: "pd.Series[str]",
    content: Callable[[str], bytes],
    encode: Callable[[list[str]], Floats],
) -> Floats:
    """A vector per cell, and zeros for an empty one. Only content never seen before is encoded."""
    codes, distinct = pd.factorize(cells.mask(cells == ""))
    salt = _identity(encoder)
    keys = [hashlib.sha256(salt + content(cell)).digest() for cell in distinct]
    folder = Path(os.environ.get("RECO_CACHE") or user_cache_path("reco"))
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "vectors.db", timeout=60)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        found = [
            store.execute("SELECT vector FROM vectors WHERE key = ?", [k]).fetchone() for k in keys
        ]
        new = [n for n, row in enumerate(found) if row is None]
        for batch in (new[at : at + _BATCH] for at in range(0, len(new), _BATCH)):
            vectors = encode([distinct[n] for n in batch]).astype(np.float32)
            with store:
                for n, vector in zip(batch, vectors, strict=True):
                    found[n] = (vector.tobytes(),)
                    store.execute("REPLACE INTO vectors VALUES (?, ?)", [keys[n], *found[n]])
    vectors = np.array([np.frombuffer(row[0], np.float32) for row in found], np.float32, ndmin=2)
    return np.vstack([vectors, np.zeros((1, vectors.shape[1]), np.float32)])[codes]


def _identity(encoder: str) -> bytes:
    """A folder's weights may be replaced, so its files' sizes and times count too."""
    files = sorted(Path(encoder).rglob("*")) if Path(encoder).is_dir() else []
    stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return repr((encoder, stamps)).encode()


@cache
def _text_model(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    return _loaded(name, lambda: SentenceTransformer(name, trust_remote_code=False))


@cache
def _image_model(name: str) -> tuple[Any, Any]:
    import timm

    source = f"local-dir:{name}" if Path(name).is_dir() else f"hf-hub:{name}"
    model = _loaded(name, lambda: timm.create_model(source, pretrained=True, num_classes=0)).eval()
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def _loaded(name: str, load: Callable[[], Any]) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return load()
    except Exception as error:  # The hub, the network and the formats each have their own.
        raise InputError(f"The encoder '{name}' cannot be loaded: {error}") from error


def _image(path: str) -> Any:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"The image {path} cannot be read: {error}") from None
