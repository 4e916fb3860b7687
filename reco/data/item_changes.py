"""Changes to single attributes of items, as a site reports them between two exports."""

from collections.abc import Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Ints
from reco.data.vocabulary import id_text
from reco.errors import InputError

AVAILABLE = "available"
"""Not a column of the item table: false keeps an item out of every list."""
ADDED = ""
"""Nor this: true from when an unknown item is posted until an item table holds it."""

_TRUTHS = ("false", "true")


class ItemChange(NamedTuple):
    item: str
    attribute: str
    value: Any
    """As in JSON. None goes back to the item table's value."""


def as_cell(value: Any, column: "pd.Series[Any]") -> Any:
    """A value from JSON, in the type of the column."""
    try:
        if isinstance(column.dtype, pd.ArrowDtype):
            if pa.types.is_floating(column.dtype.pyarrow_dtype.value_type):
                raise InputError(f"'{column.name}' holds vectors, which change only in a run.")
            return list(map(id_text, value.split("|") if isinstance(value, str) else value))
        if isinstance(value, list):
            raise TypeError
        if column.dtype.kind == "f":
            if not isfinite(number := float(value)):
                raise ValueError
            return number
        if column.dtype.kind == "M":
            return pd.to_datetime([value], format="ISO8601", utc=True).as_unit("us")[0]
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        kind = {"f": "a number", "M": "an ISO 8601 time"}.get(column.dtype.kind, "text")
        kind = "a list" if isinstance(column.dtype, pd.ArrowDtype) else kind
        raise InputError(f"'{column.name}' takes {kind}, not {value!r}.") from None
    return _TRUTHS[value] if isinstance(value, bool) else id_text(value)


def as_json(column: "pd.Series[Any]", row: int) -> Any:
    """None for an empty cell, and for a row that the column lacks."""
    cell = column.iloc[row] if 0 <= row < len(column) else None
    if isinstance(cell, list) or cell is None:
        return cell
    if pd.isna(cell):
        return None
    return cell.isoformat() if isinstance(cell, pd.Timestamp) else np.asarray(cell).item()


def with_changes(
    attributes: pd.DataFrame, rows: Ints, changes: Sequence[ItemChange], original: pd.DataFrame
) -> pd.DataFrame:
    """Change n is made in `rows[n]`. One that no longer fits the table is passed over."""
    cells: dict[str, dict[int, Any]] = {}
    for row, (_, name, value) in zip(rows.tolist(), changes, strict=True):
        if name in attributes and name != AVAILABLE:
            stated = as_json(original[name], row) if value is None else value
            try:
                cell = None if stated is None else as_cell(stated, attributes[name])
            except InputError:
                continue
            cells.setdefault(name, {})[row] = cell
    columns = {}
    for name, by_row in cells.items():
        column, order = attributes[name], np.arange(len(attributes))
        order[list(by_row)] = len(column) + np.arange(len(by_row))
        both = pd.concat([column, pd.Series(list(by_row.values()), dtype=column.dtype)])
        columns[name] = both.take(order).reset_index(drop=True)
    return pd.DataFrame({**dict(attributes), **columns}, attributes.index, copy=False)
