"""Rows as they were read, before any meaning is given to them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Ints
from reco.data.vocabulary import id_text


class MalformedRow(NamedTuple):
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Table:
    name: str
    """How messages refer to the source."""
    cells: pa.Table
    lines: Callable[[], Ints]
    """Each row's line in a text file, or else its 1-based position. Only rejections need it."""
    malformed: list[MalformedRow] = field(default_factory=list)
    """Rows that could not be split into the table's columns."""

    @classmethod
    def of(cls, name: str, cells: pa.Table) -> Self:
        return cls(name, cells, lambda: np.arange(1, len(cells) + 1))

    @classmethod
    def of_frame(cls, name: str, frame: pd.DataFrame) -> Self:
        if any(level is not None and level not in frame.columns for level in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_to_arrow(column) for _, column in frame.items()]
        return cls.of(name, pa.table(columns, names=[str(label) for label in frame.columns]))


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Mixed types, or integers past 64 bits.
        return pa.array(column.map(id_text, na_action="ignore"), pa.string(), from_pandas=True)
