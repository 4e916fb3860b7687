"""Columns of numbers, as people and spreadsheets write them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Floats
from reco.data.reading.columns.cells import Parsed, distinct, is_missing, is_text, plain_column
from reco.data.reading.settings import EventOptions
from reco.errors import InputError

CURRENCY = r"^([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF) ?| ?(\p{Sc}|USD|EUR|GBP|CHF|kr|zł)$"
_SPELLINGS = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?",
}


def parse_numbers(
    column: pa.ChunkedArray, where: str, decimal: str | None = None, counts: bool = False
) -> Parsed:
    column = plain_column(column)
    if not is_text(column):
        try:
            values = _single(column.cast(pa.float64(), safe=False).to_numpy())
        except pa.ArrowException:
            raise InputError(f"{where} holds {column.type} values, not numbers.") from None
        return Parsed(values, np.isnan(values), np.isinf(values))
    texts, codes = distinct(column)
    values, empty = _single(numbers_in(texts, where, decimal, counts)), is_missing(texts)
    return Parsed(values, empty, ~empty & ~np.isfinite(values)).take(codes)


def parse_ratings(column: pa.ChunkedArray, where: str, settings: EventOptions) -> Parsed:
    """With the cells that hold the `missing` marker as empty."""
    marker = settings.missing
    if isinstance(marker, str):
        texts, codes = distinct(column)
        column = pa.chunked_array([pa.array(texts.mask(texts == marker.strip(), "")).take(codes)])
    ratings = parse_numbers(column, where, settings.decimal)
    if not isinstance(marker, float):
        return ratings
    unrated = ratings.values == np.float32(marker)
    values = np.where(unrated, np.nan, ratings.values)
    return Parsed(values, ratings.empty | unrated, ratings.unreadable)


def numbers_in(
    texts: "pd.Series[str]", where: str, decimal: str | None, counts: bool = False
) -> Floats:
    """The number in each text, or NaN. The column as a whole tells its decimal mark."""
    tidy = (
        texts.str.normalize("NFKC")
        .str.replace(r"(?i)^true$", "1", regex=True)
        .str.replace(r"(?i)^false$", "0", regex=True)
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
    # Points alone are decimals if all numbers have one, but 1.200 beside 3 may be a count.
    thousands = counts and not tidy.str.endswith(".000").all()
    doubtful = thousands or tidy.str.contains(",").any() or tidy.str.fullmatch(r"[+-]?\d+").any()
    if point_count == comma_count and len(disputed) and doubtful:
        at = disputed[0]
        raise InputError(
            f"{where}: '{texts.iloc[at]}' could be {by_point[at]:g} or {by_comma[at]:g}. "
            'Set `decimal` to "." or ",".'
        )
    if not len(disputed):  # Each text can be read in one way only, so a mixed column is safe.
        return np.where(np.isnan(by_point), by_comma, by_point)
    return by_comma if comma_count > point_count else by_point


def _single(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _read(texts: "pd.Series[str]", mark: str) -> Floats:
    fitting = texts.where(texts.str.fullmatch(_SPELLINGS[mark]))
    bare = fitting.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return np.asarray(pa.array(bare).cast(pa.float64()).to_numpy(zero_copy_only=False))
