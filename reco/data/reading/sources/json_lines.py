"""JSON Lines, or one JSON array of records. DuckDB parses, and gives every value as text."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading import limits
from reco.data.reading.sources.table import MalformedRow, Table
from reco.errors import InputError


def read_json_lines(name: str, content: bytes) -> Table:
    """Nested records are flattened: `{"user": {"id": 7}}` has the column `user.id`."""
    import duckdb

    with duckdb.connect() as connection:

        def select(what: str, texts: pa.Array, *parameters: object) -> pa.ChunkedArray:
            connection.register("texts", pa.table({"text": texts}))
            query = f"SELECT {what} FROM texts"
            answer: pa.Table = connection.sql(query, params=parameters).to_arrow_table()
            return answer.column(0)

        if content[:1024].lstrip().startswith(b"["):
            limits.check_nesting(name, content.decode())
            try:
                texts = select("unnest(json_extract(text, '$[*]'))::VARCHAR", _whole(content))
            except duckdb.InvalidInputException as error:
                cause = str(error).partition("Input: ")[0].partition("Error: ")[2]
                raise InputError(f"{name} is no valid JSON: {cause}") from None
        else:
            texts = pc.utf8_trim_whitespace(split_lines(content))
            _check_nesting(name, texts)

        is_record = select("json_valid(text) AND starts_with(text, '{')", texts).to_numpy()
        records = texts.filter(is_record)
        if not len(records):
            raise InputError(f"{name} holds no JSON records. Write one object on each line.")
        shape = json.loads(select("json_group_structure(text::JSON)::VARCHAR", records)[0].as_py())
        paths = list(_paths(shape))
        limits.check_columns(name, len(paths))
        pointers = [_pointer(path) for path in paths] or ["/"]
        values = select("json_extract_string(text, ?::VARCHAR[])", records, pointers)

    columns = [pc.list_element(values, at) for at in range(len(paths))]
    others = np.flatnonzero(~is_record & np.asarray(pc.not_equal(texts, "")))
    return Table.of(
        name,
        pa.table(columns, names=[".".join(path) for path in paths]),
        lambda: np.flatnonzero(is_record) + 1,
        [MalformedRow(name, int(n) + 1, "no JSON record", texts[n].as_py()) for n in others],
    )


def split_lines(content: bytes) -> pa.Array:
    return pc.split_pattern(_whole(content), "\n" if b"\n" in content else "\r").flatten()


def _whole(content: bytes) -> pa.Array:
    return pa.array([content], pa.large_binary()).view(pa.large_string())


def _check_nesting(name: str, lines: pa.Array) -> None:
    opened = pc.add(pc.count_substring(lines, "["), pc.count_substring(lines, "{"))
    for at in np.flatnonzero(np.asarray(opened) > limits.NESTING):
        limits.check_nesting(f"{name}, line {at + 1},", lines[at].as_py())


def _paths(shape: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, inner in shape.items():
        if isinstance(inner, dict):
            yield from _paths(inner, (*above, key))
        else:
            yield (*above, key)


def _pointer(path: tuple[str, ...]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
