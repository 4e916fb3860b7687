"""Delimited text: DuckDB tells the delimiter, and Arrow parses every cell as text."""

import csv
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reco.arrays import Bools, Ints
from reco.data.reading.table import MalformedRow, Table
from reco.errors import InputError

_SAMPLE_BYTES = 2**18
_BLOCK_BYTES = 2**23
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    names: list[str]
    lines_above: int
    """Title rows and the header."""


def read_delimited(name: str, content: bytes, is_header: Callable[[list[str]], bool]) -> Table:
    """`content` is UTF-8. The header is the first row that `is_header` accepts, if any."""
    layout = _layout(name, content, is_header)
    cells, ragged = _parse(name, content, layout)

    @cache
    def all_lines() -> tuple[Ints, Ints]:
        return _line_numbers(cells, ragged, layout.lines_above)

    malformed = []
    for row, line in zip(ragged, all_lines()[1] if ragged else (), strict=True):
        if "\n" in row.text.strip() and row.text.count('"') % 2:
            raise InputError(f"{name}, line {line}: a quote is opened and never closed.")
        if row.text.strip(f" \t{layout.delimiter}"):
            reason = f"{row.actual_columns} fields instead of {row.expected_columns}"
            malformed.append(MalformedRow(int(line), reason, row.text))
    filled = ~_blank_rows(cells)
    kept = cells if filled.all() else cells.filter(filled)
    return Table(name, kept.rename_columns(layout.names), lambda: all_lines()[0][filled], malformed)


def _layout(name: str, content: bytes, is_header: Callable[[list[str]], bool]) -> _Layout:
    lines = content[:_SAMPLE_BYTES].splitlines()
    whole = lines if len(content) <= _SAMPLE_BYTES else lines[:-1]
    sample = b"\n".join(whole).decode("utf-8-sig", errors="replace")
    if not sample.strip():
        raise InputError(f"{name} is empty.")
    delimiter, has_header = _sniff(sample)
    reader = csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}.") from None
    rows = [(cells, line) for cells, line in rows if any(cells)] or rows
    width = Counter(len(cells) for cells, _ in rows).most_common(1)[0][0]
    for cells, line in rows[:_MOST_TITLE_ROWS]:
        if is_header(cells) and (len(cells) > 1 or width == 1):
            return _Layout(delimiter, cells, line)
    cells, line = next(row for row in rows if len(row[0]) == width)
    if has_header:
        return _Layout(delimiter, cells, line)
    return _Layout(delimiter, [str(position + 1) for position in range(width)], 0)


def _sniff(sample: str) -> tuple[str, bool]:
    import duckdb

    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        path = Path(folder, "sample.csv")
        path.write_text(sample, encoding="utf-8", newline="")
        query = "SELECT Delimiter, HasHeader FROM sniff_csv(?, ignore_errors = true)"
        delimiter, has_header = connection.execute(query, [str(path)]).fetchall()[0]
    return delimiter, has_header


def _parse(
    name: str, content: bytes, layout: _Layout, threads: bool = True
) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
    ragged: list[arrow_csv.InvalidRow] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged.append(row)
        return "error" if threads else "skip"

    names = [str(position) for position in range(len(layout.names))]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(content if content.endswith(b"\n") else content + b"\n"),
            arrow_csv.ReadOptions(
                use_threads=threads,
                block_size=_BLOCK_BYTES,
                skip_rows=layout.lines_above,
                column_names=names,
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if ragged and threads:  # Arrow numbers such rows only when it reads on one thread.
            return _parse(name, content, layout, threads=False)
        raise InputError(f"{name} cannot be read as delimited text: {error}") from None
    return cells, ragged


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
