"""How a delimited file is laid out, from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reco.data.reading import limits
from reco.data.reading.sources.header import Wanted
from reco.errors import InputError

_SAMPLE_BYTES = 2**18
_SAMPLE_ROWS = 200
_DELIMITERS = (",", ";", "\t", "|", "::")
_SPACES = "any run of spaces"
DOUBLE_COLON = "\x1f"
"""What stands for `::` once the text is regular."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str]
    lines_above: int
    """Title rows and the header."""


def dialect_of(name: str, content: bytes, wanted: Wanted) -> Dialect:
    lines = content[: max(_SAMPLE_BYTES, 4 * content.find(b"\n"))].splitlines()
    whole = lines[:-1] if len(content) > _SAMPLE_BYTES and len(lines) > 1 else lines
    sample = b"\n".join(whole).decode(errors="replace")
    delimiter = wanted.settings.delimiter or _delimiter(name, sample, wanted)
    if not (found := _rows(name, sample, delimiter)):
        raise InputError(f"{name} is empty.")
    rows = list(found.values())
    width = Counter(map(len, rows)).most_common(1)[0][0]
    limits.check_columns(name, width)
    names, above = wanted.header_in(rows, width)
    if delimiter == "::" and not above and wanted.settings.header is None:
        names[: len(wanted.movielens)] = wanted.movielens[:width]
    # Some programs end the header with a delimiter, and some every row but the header.
    if width > len(names) and not any(any(row[len(names) :]) for row in rows[above:]):
        names += [""] * (width - len(names))
    elif not any(names[width:]):
        names = names[:width]
    return Dialect(delimiter, names, list(found)[above - 1] if above else 0)


def regular(content: bytes, delimiter: str) -> tuple[bytes, str]:
    """With a delimiter of one character, and no padding that would hide a quote or add a cell."""
    if delimiter == "::":
        return content.replace(b"::", DOUBLE_COLON.encode()), DOUBLE_COLON
    runs, delimiter = delimiter == _SPACES, " " if delimiter == _SPACES else delimiter
    mark = re.escape(delimiter).encode()
    if runs:
        padding = rb"^[ \t]+|[ \t]+(?=\r|$)|( )[ \t]+"
        padded = content[:1] == b" " or any(s in content for s in (b"  ", b" \n", b"\n ", b" \r"))
    else:
        padding = rb"(" + mark + rb') +(?=")'
        padded = delimiter != " " and b'"' in content and delimiter.encode() + b' "' in content
    if padded:
        quoted = rb"((?<![^ \r\n" + mark + rb'])"[^"]*+(?:""[^"]*+)*+")|'
        content = re.sub(quoted + padding, rb"\1\2", content, flags=re.MULTILINE)
    return content, delimiter


def _delimiter(name: str, sample: str, wanted: Wanted) -> str:
    """The one under which a row names the needed columns, or else the one that DuckDB finds."""
    for delimiter in _DELIMITERS:
        rows = _rows(name, sample, delimiter).values() if delimiter in sample else []
        if any(len(row) > 1 and wanted.is_header(row) for row in islice(rows, 30)):
            return delimiter
    lines = [line for line in sample.splitlines()[:_SAMPLE_ROWS] if line.strip()]

    def is_usual(mark: str) -> bool:
        return 2 * sum(mark in line.strip() for line in lines) > len(lines)

    if is_usual("::"):  # DuckDB tries neither this nor spaces.
        return "::"
    limits.check_columns(name, max(lines[0].count(mark) for mark in ",;\t|") if lines else 0)
    sniffed = _sniff("\n".join(lines))
    if usual := next(filter(is_usual, (sniffed, *_DELIMITERS)), None):
        return usual
    if not is_usual(" ") or (len(wanted.required) == 1 and wanted.is_header(lines[:1])):
        return sniffed
    # Two spaces are an empty cell where that gives every row the width of a full first row.
    rows = list(_rows(name, sample, " ").values())
    return " " if rows and all(rows[0]) and len(set(map(len, rows))) == 1 else _SPACES


def _sniff(sample: str) -> str:
    import duckdb

    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        path = Path(folder, "sample.csv")
        path.write_text(sample, encoding="utf-8", newline="")
        query = "SELECT Delimiter FROM sniff_csv(?, ignore_errors = true, all_varchar = true)"
        try:
            return str(connection.execute(query, [str(path)]).fetchall()[0][0])
        except duckdb.Error:  # The parser will say what is wrong, and on which line.
            return ","


def _rows(name: str, sample: str, delimiter: str) -> dict[int, list[str]]:
    """The first rows that hold anything, by the line on which each ends."""
    content, delimiter = regular(sample.encode(), delimiter)
    reader = csv_rows(content.decode(), delimiter)
    try:
        rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        return dict(islice(((line, row) for line, row in rows if any(row)), _SAMPLE_ROWS))
    except csv.Error:
        raise limits.cell_too_large(f"{name}, line {reader.line_num}") from None


def csv_rows(text: str, delimiter: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    return csv.reader(StringIO(text, newline=""), delimiter=delimiter, strict=strict)
