"""Delimited text. Arrow parses every cell as text, so that nothing is converted unseen."""

import csv
import re
from functools import cache, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reco.arrays import Bools, Ints
from reco.data.reading.limits import cell_too_large
from reco.data.reading.sources.dialect import DOUBLE_COLON, Dialect, csv_rows, dialect_of, regular
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.table import MalformedRow, Table
from reco.errors import InputError

_BLOCK_BYTES = 2**23


def read_delimited(name: str, content: bytes, wanted: Wanted) -> Table:
    """`content` is UTF-8."""
    if not content.endswith(b"\n"):
        content += b"\n"
    dialect = dialect_of(name, content, wanted)
    content, delimiter = regular(content, dialect.delimiter)
    content = _without_escapes(content, delimiter)
    syntax = {"delimiter": delimiter, **_quoting(content, delimiter)}
    cells, ragged = _parse(name, content, dialect, syntax)
    if syntax["quote_char"]:
        rows = dialect.lines_above + len(cells) + len(ragged)
        if rows != content.count(b"\n"):
            _check_quotes(name, content, delimiter)

    @cache
    def all_lines() -> tuple[Ints, Ints]:
        return _line_numbers(cells, ragged, dialect.lines_above)

    malformed = []
    for row, line in zip(ragged, all_lines()[1] if ragged else (), strict=True):
        if row.text.strip(f" \t{delimiter}"):
            reason = f"{row.actual_columns} fields instead of {row.expected_columns}"
            text = row.text.replace(DOUBLE_COLON, "::")
            malformed.append(MalformedRow(name, int(line), reason, text))
    filled = ~_blank_rows(cells)
    kept = (cells if filled.all() else cells.filter(filled)).rename_columns(dialect.names)
    return Table.of(name, kept, lambda: all_lines()[0][filled], malformed)


def _without_escapes(content: bytes, delimiter: str) -> bytes:
    """Some programs write a quote in a cell with a backslash. Any other backslash is text."""
    sign = rb'\\"[^"\r\n' + re.escape(delimiter).encode() + rb"]"
    if b"\\" not in content or delimiter == DOUBLE_COLON or not re.search(sign, content):
        return content
    return re.sub(rb'\\[\\"]', lambda pair: b'""' if pair[0] == b'\\"' else pair[0], content)


def _quoting(content: bytes, delimiter: str) -> dict[str, Any]:
    """Standard, unless the file shows what standard quoting never writes."""
    if delimiter == DOUBLE_COLON or b'"' not in content:
        return {"quote_char": False}
    inside = rb'[^"\r\n\t]'
    if delimiter == "\t" and re.search(rb'[\t\n]"' + inside + rb'+"' + inside, content):
        return {"quote_char": False}
    return {"quote_char": '"', "newlines_in_values": True}


def _parse(
    name: str, content: bytes, dialect: Dialect, syntax: dict[str, Any], threads: bool = True
) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
    ragged: list[arrow_csv.InvalidRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "error" if threads else "skip"

    names = [str(position) for position in range(len(dialect.names))]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=threads,
                block_size=_BLOCK_BYTES,
                skip_rows=dialect.lines_above,
                column_names=names,
            ),
            arrow_csv.ParseOptions(
                **syntax, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        if ragged and threads:  # Arrow numbers such rows only when it reads on one thread.
            return _parse(name, content, dialect, syntax, threads=False)
        _check_quotes(name, content, syntax["delimiter"])
        if "straddl" in str(error):
            raise cell_too_large(name) from None
        raise InputError(f"{name} cannot be read as delimited text: {error}") from None
    return cells, ragged


def _check_quotes(name: str, content: bytes, delimiter: str) -> None:
    """A stray quote swallows the rows that follow it, and Arrow lets that pass."""
    rows = csv_rows(content.decode(), delimiter, strict=True)
    while True:
        line = rows.line_num + 1
        try:
            if (row := next(rows, None)) is None:
                return
            inner = delimiter.join(row).split("\n") if rows.line_num > line and len(row) > 2 else []
            if {text.count(delimiter) + 1 for text in inner} == {len(row)}:
                raise InputError(
                    f"{name}, line {line}: a quote opens a cell that holds the whole rows up to "
                    f"line {rows.line_num}. Double the quote if it is part of the text."
                )
        except csv.Error as error:
            if "limit" in str(error):
                raise cell_too_large(f"{name}, line {line}") from None
            if rows.line_num > line:
                raise InputError(
                    f"{name}, line {line}: a quote is opened and never closed."
                ) from None


def _line_numbers(
    cells: pa.Table, ragged: list[arrow_csv.InvalidRow], lines_above: int
) -> tuple[Ints, Ints]:
    """The first line of each parsed row and of each ragged one. Quoted cells may span lines."""
    is_ragged = np.zeros(len(cells) + len(ragged), np.bool_)
    is_ragged[[row.number - 1 - lines_above for row in ragged]] = True
    heights = np.ones(len(is_ragged), np.int64)
    heights[is_ragged] += np.array([row.text.count("\n") for row in ragged], np.int64)
    for column in cells.columns:
        heights[~is_ragged] += pc.count_substring(column, "\n").to_numpy()
    lines = lines_above + 1 + np.cumsum(heights) - heights
    return lines[~is_ragged], lines[is_ragged]


def _blank_rows(cells: pa.Table) -> Bools:
    def blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column))

    found: Bools = blank(cells.column(0)).to_numpy()
    if found.any():
        found[found] = reduce(pc.and_, map(blank, cells.filter(found).columns)).to_numpy()
    return found
