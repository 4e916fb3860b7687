"""Columns of numbers, as people and spreadsheets write them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Floats
from reco.data.reading.cells import Parsed, distinct, is_missing, plain_column
from reco.errors import InputError

_SPELLINGS = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?",
}


def parse_numbers(column: pa.ChunkedArray, where: str, decimal: str | None = None) -> Parsed:
    column = plain_column(column)
    if decimal != "," or not pa.types.is_string(column.type):
        try:
            values = column.cast(pa.float64(), safe=False).to_numpy()
            return Parsed(values, np.isnan(values), np.isinf(values))
        except pa.ArrowNotImplementedError:
            raise InputError(f"{where} holds {column.type} values, not numbers.") from None
        except pa.ArrowInvalid:
            pass
    texts, codes = distinct(column)
    values, empty = numbers_in(texts, where, decimal), is_missing(texts)
    return Parsed(values, empty, ~empty & ~np.isfinite(values)).take(codes)


def numbers_in(texts: "pd.Series[str]", where: str, decimal: str | None) -> Floats:
    """The number in each text, or NaN. The column as a whole tells its decimal mark."""
    tidy = (
        texts.str.normalize("NFKC")
        .str.replace("\N{MINUS SIGN}", "-")
        .str.replace(r"(\d)[ '](\d{3})", r"\1\2", regex=True)
        .str.replace(r"(\d)[ '](\d{3})", r"\1\2", regex=True)
        .str.replace(r"^\((.*)\)$", r"-\1", regex=True)
        .str.replace(r"^(.*\d)-$", r"-\1", regex=True)
    )
    readings = {mark: _read(tidy, mark) for mark in _SPELLINGS}
    if decimal:
        return readings[decimal]
    by_point, by_comma = readings.values()
    point_count, comma_count = np.isfinite(by_point).sum(), np.isfinite(by_comma).sum()
    disputed = np.flatnonzero(np.abs(by_point - by_comma) > 0)
    if point_count == comma_count and len(disputed) and tidy.str.contains(",").any():
        at = disputed[0]
        raise InputError(
            f"{where}: '{texts.iloc[at]}' could be {by_point[at]:g} or {by_comma[at]:g}. "
            'Set `decimal` to "." or ",".'
        )
    if not len(disputed):  # Each text can be read in one way only, so a mixed column is safe.
        return np.where(np.isnan(by_point), by_comma, by_point)
    return by_comma if comma_count > point_count else by_point


def _read(texts: "pd.Series[str]", mark: str) -> Floats:
    fitting = texts.where(texts.str.fullmatch(_SPELLINGS[mark]))
    bare = fitting.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return np.asarray(pa.array(bare).cast(pa.float64()).to_numpy(zero_copy_only=False))
