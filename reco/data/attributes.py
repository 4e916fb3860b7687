"""Tables that describe items or users. A column's type tells what it holds."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading.roles import plain
from reco.errors import InputError, suggestion

Kind: TypeAlias = Literal["text", "category", "list", "number", "time", "vector"]

TITLES = ("title", "name", "originaltitle", "booktitle", "productname", "description")
"""Names of the column that people know an item by, from the likeliest."""

_LONGEST_CATEGORY = 40


def kind_of(column: "pd.Series[Any]") -> Kind:
    if isinstance(column.dtype, pd.ArrowDtype):
        return "vector" if pa.types.is_floating(column.dtype.pyarrow_dtype.value_type) else "list"
    if column.dtype.kind in "fM":
        return "number" if column.dtype.kind == "f" else "time"
    repeated = 2 * column.nunique() <= column.count()
    return "category" if repeated and column.str.len().mean() <= _LONGEST_CATEGORY else "text"


def column_named(attributes: pd.DataFrame, name: str, entity: str) -> "pd.Series[Any]":
    """Case and punctuation do not count, so the source's spelling finds it too."""
    for known in attributes.columns:
        if plain(known) == plain(name):
            return attributes[known]
    if not len(attributes.columns):
        raise InputError(f"'{name}' needs a table that describes the {entity}s (--{entity}s).")
    raise InputError(f"The {entity}s have no '{name}'. {suggestion(name, attributes.columns)}")


def as_frame(table: pa.Table, rows: int) -> pd.DataFrame:
    """Lists stay in Arrow. A table without columns has forgotten its length, so it is given."""

    def dtype(kind: pa.DataType) -> pd.ArrowDtype | None:
        return pd.ArrowDtype(pa.list_(kind.value_type)) if pa.types.is_list(kind) else None

    frame: pd.DataFrame = table.to_pandas(types_mapper=dtype, ignore_metadata=True)
    return frame.reindex(pd.RangeIndex(rows))


def content_of(frame: pd.DataFrame) -> Iterator[bytes]:
    """Bytes that are equal for equal tables, whatever the order of their columns."""
    for name in sorted(frame.columns):
        column = frame[name]
        yield name.encode()
        if isinstance(column.dtype, pd.ArrowDtype):
            lists = pa.array(column)
            yield np.asarray(pc.list_value_length(lists).fill_null(-1)).tobytes()
            column = pc.list_flatten(lists).to_pandas()
        yield pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()
