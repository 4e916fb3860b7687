"""What the parsers of ids, numbers and times share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reco.arrays import Bools, Ints

# How R, SQL dumps and spreadsheets write that a value is missing. An id is never read this way.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-"})
# Fewer, since "None" or "-" may be meant in text.
_MISSING_TEXT = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "\\N")
_SHEET_ERROR = r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"


@dataclass(frozen=True)
class Parsed:
    """A column's values. They mean nothing where the cell was empty or unreadable."""

    values: NDArray[Any]
    empty: Bools
    unreadable: Bools
    unit: str | None = None

    def take(self, rows: Ints) -> Self:
        empty, unreadable = (spread(flags, rows) for flags in (self.empty, self.unreadable))
        return type(self)(self.values[rows], empty, unreadable, self.unit)


def spread(flags: Bools, rows: Ints) -> Bools:
    """`flags[rows]`, at no cost in the usual case that none is set."""
    return flags[rows] if flags.any() else np.zeros(len(rows), np.bool_)


def distinct(column: pa.ChunkedArray) -> tuple["pd.Series[str]", Ints]:
    """The column's distinct cells as stripped text, and which of them each row holds.

    Cells repeat a great deal, so slow and careful work is done on these few.
    """
    if pa.types.is_null(column.type) or not len(column):
        return pd.Series([""], dtype="str"), np.zeros(len(column), np.int32)
    coded = pc.dictionary_encode(plain_column(column), null_encoding="encode")
    texts = pc.utf8_trim_whitespace(coded.chunks[-1].dictionary.cast(pa.string()).fill_null(""))
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded.chunks])
    return pd.Series(texts, dtype="str"), codes


def words_in(column: pa.ChunkedArray) -> "pd.Categorical[str]":
    """The cells as text, spelt alike whatever wrote them, with NaN for the missing."""
    texts, codes = distinct(column)
    texts = texts.str.normalize("NFC")
    missing = texts.isin(_MISSING_TEXT) | texts.str.fullmatch(_SHEET_ERROR)
    if texts[~missing].str.fullmatch("[A-Z]{2}").any():  # Among such codes, NA is one too.
        missing &= texts != "NA"
    if texts[~missing].str.lower().isin(["true", "false"]).all():
        texts = texts.str.lower()
    return pd.Categorical(texts.mask(missing)).take(codes)


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A categorical column as its values, and a view of text as text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column


def is_missing(texts: "pd.Series[str]") -> Bools:
    return texts.str.lower().isin(MISSING).to_numpy()


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(column.type in (pa.string(), pa.large_string()))
