"""Rows as they were read, before any meaning is given to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Ints, starts_of
from reco.data.reading.columns.cells import plain_column
from reco.data.reading.roles import plain
from reco.data.vocabulary import id_text
from reco.errors import InputError


class MalformedRow(NamedTuple):
    source: str
    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Table:
    name: str
    """How messages refer to it."""
    cells: pa.Table
    places: Callable[[Ints], pd.DataFrame]
    """For rows in rising order, their `source`, and their `line` or else position from 1."""
    malformed: list[MalformedRow] = field(default_factory=list)
    """Rows that could not be split into the table's columns."""

    @classmethod
    def of(
        cls,
        name: str,
        cells: pa.Table,
        lines: Callable[[], Ints] | None = None,
        malformed: Iterable[MalformedRow] = (),
    ) -> Self:
        def places(rows: Ints) -> pd.DataFrame:
            found = lines()[rows] if lines and len(rows) else rows + 1
            return pd.DataFrame({"source": name, "line": found})

        return cls(name, cells, places, list(malformed))

    @classmethod
    def of_frame(cls, name: str, frame: pd.DataFrame) -> Self:
        if any(level is not None and level not in frame.columns for level in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [to_arrow(column) for _, column in frame.items()]
        return cls.of(name, pa.table(columns, names=[str(label) for label in frame.columns]))

    @classmethod
    def stacked(cls, name: str, parts: Sequence[Self]) -> Self:
        """The parts' rows in turn, with columns matched by name. An absent one is empty."""
        if len(parts) == 1:
            return parts[0]
        starts = starts_of(np.array([len(part.cells) for part in parts]))

        def places(rows: Ints) -> pd.DataFrame:
            shares = np.split(rows, np.searchsorted(rows, starts[1:-1]))
            found = [part.places(shares[n] - starts[n]) for n, part in enumerate(parts)]
            return pd.concat(found, ignore_index=True)

        keyed = [_columns_by_key(part.cells) for part in parts]
        names = {key: label for columns in keyed for key, (label, _) in columns.items()}
        columns = [
            chained(
                columns[key][1] if key in columns else pa.chunked_array([pa.nulls(len(part.cells))])
                for part, columns in zip(parts, keyed, strict=True)
            )
            for key in names
        ]
        malformed = [row for part in parts for row in part.malformed]
        return cls(name, pa.table(columns, names=list(names.values())), places, malformed)

    @property
    def names(self) -> list[str]:
        return list(self.cells.column_names)

    @property
    def listed_names(self) -> str:
        """For a message, so cut short."""
        return ", ".join(self.names[:30])[:500]

    def where(self, column: int) -> str:
        return f"{self.name}, column '{self.cells.field(column).name}'"

    def unfolded(self, cells: pa.Table, rows: Ints) -> Self:
        """With other cells, whose row n comes from this table's row `rows[n]`."""

        def places(asked: Ints) -> pd.DataFrame:
            distinct, positions = np.unique(rows[asked], return_inverse=True)
            return self.places(distinct).take(positions).reset_index(drop=True)

        return replace(self, cells=cells, places=places)


def chained(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One after another; as text, if their types differ."""
    parts = [plain_column(column) for column in columns]
    types = {part.type for part in parts if not pa.types.is_null(part.type)} or {pa.null()}
    if len(types) > 1 and all(map(pa.types.is_nested, types)):
        raise InputError("The files hold lists or records of different types in one column.")
    kind = types.pop() if len(types) == 1 else pa.string()
    return pa.chunked_array([chunk for part in parts for chunk in part.cast(kind).chunks], kind)


def to_arrow(values: "pd.Series[Any] | Sequence[Any]") -> pa.Array:
    """Values of one type keep it. Mixed ones become text."""
    typed = isinstance(values, pd.Series) and values.dtype != object
    kinds = set() if typed else set(map(type, values)) - {type(None)}
    # Arrow would cut times down to dates, or round long ids, rather than refuse these.
    lossy = {date, datetime} <= kinds or {int, float} <= kinds or kinds & {Decimal, time}
    if not lossy:
        try:
            column = pa.array(values, from_pandas=True)
            if not isinstance(column.type, pa.BaseExtensionType):
                return column
        except (pa.ArrowException, OverflowError):
            pass
    cells = pd.Series(list(values), dtype=object)
    return pa.array(cells.map(id_text, na_action="ignore"), pa.string(), from_pandas=True)


def _columns_by_key(cells: pa.Table) -> dict[tuple[str, int], tuple[str, pa.ChunkedArray]]:
    keyed: dict[tuple[str, int], tuple[str, pa.ChunkedArray]] = {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        key = plain(name), 0
        while key in keyed:
            key = key[0], key[1] + 1
        keyed[key] = name, column
    return keyed
