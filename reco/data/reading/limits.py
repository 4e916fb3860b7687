"""Limits far above real use, which keep a broken file from eating the machine."""

import re

import numpy as np

from reco.errors import InputError

CELL_BYTES = 2**20
COLUMNS = 20_000
NESTING = 32
_EXPANSION = 200
_ALWAYS_EXPANDED = 2**28

_STRINGS = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""")


def most_expanded(size: int) -> int:
    """The bytes that a compressed file of this size may grow to."""
    return max(_ALWAYS_EXPANDED, _EXPANSION * size)


def check_expansion(name: str, size: int, expanded: int) -> None:
    if expanded > most_expanded(size):
        raise InputError(
            f"{name} expands to over {_ALWAYS_EXPANDED >> 20} MiB and over {_EXPANSION} times its "
            "size, which is the limit. If it is sound, give it uncompressed."
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns, and the limit is {COLUMNS:,}. Give one event per row."
        )


def check_nesting(where: str, text: str) -> None:
    """Of brackets in JSON or in a Python literal."""
    if text.count("[") + text.count("{") > NESTING:
        brackets = re.findall(r"[][{}]", _STRINGS.sub("", text))
        if np.cumsum([1 if mark in "[{" else -1 for mark in brackets]).max(initial=0) > NESTING:
            raise InputError(f"{where} is nested deeper than {NESTING} levels, which is the limit.")


def cell_too_large(where: str) -> InputError:
    return InputError(
        f"{where}: a cell is larger than {CELL_BYTES >> 20} MiB, which is the limit. "
        "Look for a quote that is never closed."
    )
