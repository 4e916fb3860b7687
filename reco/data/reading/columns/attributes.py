"""What a column of an item or user table holds, whatever the source's types."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.attributes import TITLES
from reco.data.reading.columns import lists
from reco.data.reading.columns.cells import is_missing, plain_column, words_in
from reco.data.reading.columns.numbers import CURRENCY, numbers_in
from reco.data.reading.columns.times import parse_times
from reco.data.reading.roles import plain
from reco.data.reading.settings import Spelling
from reco.errors import InputError

# A column is of one kind if this share of its cells are. The strays, such as "on request" among
# prices, count as empty.
_MOST = 0.9
_CODE = r"0\d|\d{16}"  # As a number, it would lose digits.
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4})($|[ T])"
)
_LISTS = pa.list_(pa.string())
_VECTORS = pa.list_(pa.float32())


def parse_attribute(
    name: str, column: pa.ChunkedArray, where: str, spelling: Spelling
) -> dict[str, pa.Array]:
    """Text, numbers, times, lists or vectors. A list of crew also gives a `director`."""
    column = plain_column(column)
    if pa.types.is_nested(column.type):
        return _from_values(name, column.to_pylist(), where)
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return {}
    if plain(name) not in TITLES and pa.types.is_floating(column.type):
        return {name: _numbers(np.asarray(column.cast(pa.float64())))}
    texts = pd.Series(words_in(column)).astype("str")
    if not texts.count():
        return {}
    if plain(name) in TITLES:
        return {name: pa.array(texts, pa.large_string(), from_pandas=True)}
    if lists.holds_literals(texts):
        values = [lists.literal(text, where) if text == text else None for text in texts]
        return _from_values(name, [None if v is lists.UNREADABLE else v for v in values], where)
    if lists.holds_pipes(texts):
        values = [text.split("|") if text == text else None for text in texts]
        return {name: _names(values)}
    return {name: _from_texts(texts, where, spelling)}


def _from_texts(texts: "pd.Series[str]", where: str, spelling: Spelling) -> pa.Array:
    enough = _MOST * (~is_missing(texts.fillna(""))).sum()
    cells = pa.array(texts, pa.large_string(), from_pandas=True)
    if texts.str.match(_DATE).sum() >= enough > 0:
        times = parse_times(pa.chunked_array([cells]), where, spelling.day_first)
        absent = times.empty | times.unreadable
        if (~absent).sum() >= enough:
            return pa.array(times.values, pa.timestamp("us", "UTC"), mask=absent)
    bare = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), CURRENCY, "")
    amounts = pd.Series(bare, dtype="str").fillna("")
    numeric = amounts.str.fullmatch(r"[(+\N{MINUS SIGN}-]?[\d.,][\d.,' eE+)-]*")
    if numeric.sum() >= enough > 0 and not amounts.str.match(_CODE).any():
        numbers = numbers_in(amounts, where, spelling.decimal)
        if np.isfinite(numbers).sum() >= enough:
            return _numbers(numbers)
    return cells


def _numbers(values: Any) -> pa.Array:
    return pa.array(values + 0.0, pa.float64(), mask=~np.isfinite(values))


def _from_values(name: str, values: list[Any], where: str) -> dict[str, pa.Array]:
    rows = [lists.members(value) if value not in (None, {}) else [] for value in values]
    kinds = {type(member) for row in rows for member in row}
    # Whole numbers may be codes, and lists of different lengths sizes.
    declared = any(word in name for word in ("vector", "embedding"))
    even = float in kinds and len({len(row) for row in rows} - {0}) == 1
    if kinds and kinds <= {float, int, type(None)} and (declared or even):
        return {name: _vectors(rows, where)}
    columns = {name: _names(rows)}
    jobs = [[m for m in row if isinstance(m, dict) and m.get("job") == "Director"] for row in rows]
    return columns | ({"director": _names(jobs)} if any(jobs) else {})


def _names(rows: list[Any]) -> pa.Array:
    return pa.array([lists.names_in(row) or None for row in rows], _LISTS)


def _vectors(rows: list[list[Any]], where: str) -> pa.Array:
    lengths = sorted({len(row) for row in rows} - {0})
    if len(lengths) > 1:
        raise InputError(
            f"{where} holds vectors of different lengths, from {lengths[0]} to {lengths[-1]}. "
            "Make them with one encoder, or leave the column out with `ignore`."
        )
    vectors = pa.array([row or None for row in rows], _VECTORS)
    if not np.isfinite(vectors.flatten().to_numpy(zero_copy_only=False)).all():
        raise InputError(f"{where} holds vectors with gaps or infinite numbers.")
    return vectors
