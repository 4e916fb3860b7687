from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Floats, unit_vectors
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data import terms
from reco.data.attributes import TITLES, column_named, kind_of
from reco.data.dataset import Dataset
from reco.data.reading.roles import plain
from reco.errors import InputError, extra_and_its_command
from reco.models import encoders
from reco.scorers.content import Vectors

_MOST_MEMBERS = 8


class Embedding(Model):
    """Items as dense vectors, compared by cosine: the user's own, or those of an encoder.

    It needs no events about an item, so it can recommend new ones.
    """

    kind: Literal["embedding"] = "embedding"
    fields: tuple[str, ...] | None = None
    """Columns of vectors, text or paths of images. By default the vectors, or else all text."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A name on the Hugging Face hub, or a folder."""
    image_encoder: str = "timm/resnet18.a1_in1k"
    """A timm model's name on the Hugging Face hub, or a folder."""

    def missing(self, data: Dataset) -> str | None:
        columns = self._columns(data.item_attributes)
        if not columns:
            return "an item table with vectors, text or images (--items)"
        if any(kind_of(column) != "vector" for column in columns) and not encoders.installed():
            return f"a column of vectors, or {extra_and_its_command('encoders')}"
        return None

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        blocks, texts = [], []
        for column in self._columns(data.item_attributes):
            if kind_of(column) == "vector":
                blocks.append(_supplied(column))
            elif encoders.are_images(column):
                blocks.append(encoders.encode_images(self.image_encoder, column))
            else:
                texts.append(_as_text(column))
        if texts:
            documents = pd.Series(
                [". ".join(filter(None, parts)) for parts in zip(*texts, strict=True)]
            )
            blocks.append(encoders.encode_texts(self.text_encoder, documents))
        return Vectors(unit_vectors(np.hstack([_centred(block) for block in blocks])))

    def _columns(self, table: pd.DataFrame) -> list["pd.Series[Any]"]:
        if self.fields is not None and len(table.columns):
            return [column_named(table, name, "item") for name in self.fields]
        # An encoder reads only the beginning of a long text, so titles and short fields go first.
        columns = [
            table[name] for name in sorted(table.columns, key=lambda n: plain(n) not in TITLES)
        ]
        short = [column for column in columns if kind_of(column) in ("list", "category")]
        prose = [column for column in columns if terms.is_prose(column)]
        return [c for c in columns if kind_of(c) == "vector"] or [*prose[:1], *short, *prose[1:]]


def _supplied(column: "pd.Series[Any]") -> Floats:
    known = column.notna().to_numpy()
    values = np.asarray(pa.array(column[known]).flatten()).reshape(known.sum(), -1)
    vectors = np.zeros((len(column), values.shape[1]), np.float32)
    vectors[known] = values
    return vectors


def _as_text(column: "pd.Series[Any]") -> list[str]:
    if kind_of(column) in ("number", "time"):
        raise InputError(f"Model 'embedding' cannot read '{column.name}', which holds no text.")
    cells = pa.array(column).to_pylist()
    return [
        ", ".join(cell[:_MOST_MEMBERS]) if isinstance(cell, list) else cell or "" for cell in cells
    ]


def _centred(vectors: Floats) -> Floats:
    """What all items share says nothing of taste, yet it would dominate a sum over a history."""
    units, known = unit_vectors(vectors), vectors.any(axis=1)
    if known.sum() >= 50:
        units[known] -= units[known].mean(axis=0)
    return unit_vectors(units)
