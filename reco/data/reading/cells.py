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


@dataclass(frozen=True)
class Parsed:
    """A column's values. They mean nothing where the cell was empty or unreadable."""

    values: NDArray[Any]
    empty: Bools
    unreadable: Bools

    def take(self, rows: Ints) -> Self:
        return type(self)(self.values[rows], self.empty[rows], self.unreadable[rows])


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


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A categorical column as its values."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def is_missing(texts: "pd.Series[str]") -> Bools:
    return texts.str.lower().isin(MISSING).to_numpy()


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(column.type in (pa.string(), pa.large_string(), pa.string_view()))
