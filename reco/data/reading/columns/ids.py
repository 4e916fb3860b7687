"""Columns of ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Bools, Ints
from reco.data.reading.columns.cells import distinct, plain_column, spread
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError


@dataclass(frozen=True)
class IdColumn:
    """Row n holds `ids[codes[n]]`, which is "" where the cell is empty."""

    ids: "pd.Index[str]"
    codes: Ints
    thinned: bool = False
    """Whether some ids may have no row."""

    def where(self, rows: Bools | slice) -> "IdColumn":
        thinned = not isinstance(rows, slice) or not len(self.codes)
        return IdColumn(self.ids, self.codes[rows], thinned)

    def holds(self, text: str) -> Bools:
        return spread(np.asarray(self.ids == text), self.codes)

    @property
    def by_row(self) -> "pd.Index[str]":
        return self.ids[self.codes]

    @property
    def used(self) -> "pd.Index[str]":
        if not self.thinned:
            return self.ids
        return self.ids[np.bincount(self.codes, minlength=len(self.ids)) > 0]

    def indices(self, vocabulary: Vocabulary) -> Ints:
        return vocabulary.find(self.ids).take(self.codes, mode="clip")


def parse_ids(column: pa.ChunkedArray, where: str) -> IdColumn:
    """Ids as written, less the space around them."""
    column = plain_column(column)
    if pa.types.is_nested(column.type):
        raise InputError(f"{where} holds lists or records, not ids.")
    if isinstance(column.type, pa.UuidType):
        column = pa.chunked_array([[id and str(id) for id in column.to_pylist()]], pa.string())
    if pa.types.is_floating(column.type):
        column = _whole_numbers(column, where)
    texts, codes = distinct(column)
    if texts.str.contains("\0", regex=False).any():  # PostgreSQL could not store it.
        raise InputError(f"{where} holds an id with a NUL character. Export it again without.")
    # A program that met an empty cell wrote the whole column as floats.
    if texts.str.fullmatch(r"(-?\d+\.0)?").all():
        texts = texts.str.removesuffix(".0")
    if len(rounded := texts[texts.str.fullmatch(r"-?\d[.,]\d+[eE]\+\d\d")]):
        raise InputError(
            f"{where} holds ids such as '{rounded.iloc[0]}' that a spreadsheet has rounded, so "
            "different ids may have become one. Export them as text."
        )
    return IdColumn(pd.Index(texts), codes)


def _whole_numbers(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    exact_up_to = 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
    column = pc.if_else(pc.is_nan(column), None, column)
    if (pc.max(pc.abs(column)).as_py() or 0) >= exact_up_to:
        raise InputError(
            f"{where} holds ids as floating-point numbers too large to be exact, so different "
            "ids may have become one. Read or export them as text."
        )
    return column.cast(pa.int64()) if pc.all(pc.equal(pc.floor(column), column)).as_py() else column
