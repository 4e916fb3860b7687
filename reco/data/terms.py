"""Attributes as terms: the words of a text, whole names and categories, and ranges of numbers."""

import itertools
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Floats, Ints, Sparse, sparse, starts_of
from reco.data.attributes import kind_of

Terms: TypeAlias = tuple[Ints, pa.Array]
"""Each term's row, in rising order, and the terms."""

# Scripts written without spaces. Each pair of neighbouring characters stands in for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}ー]"
_RANGES = 5


def words(column: "pd.Series[Any]") -> Terms:
    texts = pc.utf8_lower(_normal(_cells(column)))
    texts = pc.replace_substring_regex(texts, rf"({_UNSPACED}+)", r" \1 ")
    rows, tokens = _flat(pc.split_pattern_regex(texts, r"[^\p{L}\p{M}\p{N}]+"))
    lengths = np.asarray(pc.utf8_length(tokens))
    unspaced = np.asarray(pc.match_substring_regex(tokens, _UNSPACED))
    copies = np.where(unspaced, np.maximum(lengths - 1, 1), lengths > 1)
    rows, tokens = np.repeat(rows, copies), tokens.take(np.repeat(np.arange(len(rows)), copies))
    if unspaced.any():
        offsets = np.arange(len(rows)) - np.repeat(starts_of(copies)[:-1], copies)
        cuts = zip(tokens.to_pylist(), offsets, np.repeat(unspaced, copies), strict=True)
        tokens = pa.array(
            [word[at : at + 2] if cut else word for word, at, cut in cuts], tokens.type
        )
    return rows, tokens


def members(column: "pd.Series[Any]", most: int | None = None) -> Terms:
    """Each member of a list as one term, and each of a text's parts between commas."""
    cells = _cells(column)
    if not pa.types.is_list(cells.type):
        cells = pc.split_pattern_regex(cells, r"[,;|>]")
    rows, names = _flat(cells if most is None else pc.list_slice(cells, 0, most))
    names = pc.utf8_trim_whitespace(_normal(names))
    filled = np.asarray(pc.not_equal(names, ""))
    return rows[filled], names.filter(filled)


def range_edges(column: "pd.Series[Any]") -> Floats:
    """Where to cut a column of numbers into ranges that hold about as many rows each."""
    values = column.dropna().to_numpy(np.float64)
    if len(distinct := np.unique(values)) <= 2 * _RANGES:
        return distinct[1:]
    return np.unique(np.quantile(values, np.arange(1, _RANGES) / _RANGES, method="higher"))


def ranges(column: "pd.Series[Any]", edges: Floats) -> Terms:
    values = column.to_numpy(np.float64, na_value=np.nan)
    rows = np.flatnonzero(~np.isnan(values))
    names = [f"under {edge:g}" for edge in edges[:1]] or ["known"]
    names += [f"{low:g} to under {high:g}" for low, high in itertools.pairwise(edges)]
    names += [f"{edge:g} and up" for edge in edges[-1:]]
    which = np.searchsorted(edges, values[rows], "right")
    return rows, pa.array(names, pa.large_string()).take(which)


def counted(terms: Terms, height: int) -> tuple[Sparse, "pd.Index[str]"]:
    """Rows by distinct terms, and the terms as first spelt. Case makes no difference."""
    rows, tokens = terms
    coded = pc.dictionary_encode(pc.utf8_lower(tokens))
    codes = np.asarray(coded.indices)
    spelt = tokens.take(np.unique(codes, return_index=True)[1])
    return count_matrix(rows, codes, height, len(spelt)), pd.Index(pd.Series(spelt, dtype="str"))


def count_matrix(rows: Ints, columns: Ints, height: int, width: int) -> Sparse:
    cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
    rows, columns = np.divmod(cells, max(width, 1))
    return sparse(starts_of(np.bincount(rows, minlength=height)), columns, counts * 1.0, width)


def is_prose(column: "pd.Series[Any]") -> bool:
    """Whether a column holds text to be read, rather than addresses or codes."""
    if kind_of(column) != "text":
        return False
    sample = column.dropna().iloc[:1000]
    return bool(sample.str.fullmatch(r"\S*([/\\]|\.\w{3,4}$|\d{4})\S*").mean() < 0.5)


def _cells(column: "pd.Series[Any]") -> pa.Array:
    cells = pa.chunked_array(pa.array(column, from_pandas=True)).combine_chunks()
    return cells if pa.types.is_list(cells.type) else cells.cast(pa.large_string())


def _flat(lists: pa.Array) -> Terms:
    return np.asarray(pc.list_parent_indices(lists)), lists.flatten().cast(pa.large_string())


def _normal(texts: pa.Array) -> pa.Array:
    return pc.utf8_normalize(texts, "NFKC")
