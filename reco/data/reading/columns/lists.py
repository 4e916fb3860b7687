"""Columns whose cells hold several values: `a|b`, JSON, Python literals, or real lists."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

import pandas as pd

from reco.data.reading.limits import check_nesting
from reco.data.vocabulary import id_text

_NUMPY_ARRAY = re.compile(r"\[[\d\s.eE+-]+\]")
_POSTGRES_ARRAY = re.compile(r"\{([^{}:]*)\}")
_NAME_KEYS = ("name", "title", "label", "tag", "value", "id")
_PIPED_SHARE = 0.02
_LONGEST_MEMBER = 60
UNREADABLE = object()


def holds_literals(texts: "pd.Series[str]") -> bool:
    """Brackets alone do not tell: "[REC]" is a title."""
    filled = texts.dropna()
    bracketed = filled[filled.str.match(r"(?s)[\[{].*[\]}]$")]
    if 2 * len(bracketed) <= len(filled):
        return False
    sample = [literal(text, "A cell") for text in bracketed.iloc[:: len(bracketed) // 20 + 1]]
    return 2 * sum(value is not UNREADABLE for value in sample) > len(sample)


def holds_pipes(texts: "pd.Series[str]") -> bool:
    filled = texts.dropna()
    piped = filled[filled.str.contains(r"\S ?\| ?\S")]
    members = piped.str.count(r"\|").sum() + len(piped)
    short = piped.str.len().sum() <= _LONGEST_MEMBER * members
    return bool(len(piped) > _PIPED_SHARE * len(filled) and short)


def literal(text: str, where: str) -> Any:
    """The list or record that the text spells, or `UNREADABLE`. Nothing is ever executed."""
    check_nesting(where, text)
    with suppress(ValueError):
        return json.loads(text)
    if _NUMPY_ARRAY.fullmatch(text):
        with suppress(ValueError):
            return [float(number) for number in text[1:-1].split()]
    with (
        suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(re.sub(r"'\s+'", "', '", text))  # NumPy writes no commas.
    if array := _POSTGRES_ARRAY.fullmatch(text):
        return [member.strip('" ') for member in array[1].split(",")]
    return UNREADABLE


def members(value: Any) -> list[Any]:
    if isinstance(value, set):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple) else [value]


def names_in(value: Any) -> list[str]:
    """A list's members as text. A record stands for its name."""
    names = []
    for member in members(value):
        if isinstance(member, dict):
            names += names_in(next((member[key] for key in _NAME_KEYS if key in member), None))
        elif isinstance(member, list | tuple | set):
            names += names_in(member)
        elif member is not None and (name := id_text(member)):
            names.append(name)
    return names
