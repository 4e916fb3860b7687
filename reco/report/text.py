"""Pieces that every view shares. Users' text is always shown as text."""

import re

from rich import box
from rich.table import Table
from rich.text import Text

_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def text(content: object, style: str = "") -> Text:
    """Never markup, and without the characters that could drive a terminal."""
    return Text(_CONTROL_CHARACTERS.sub(" ", str(content)), style)


def heading(title: str) -> Text:
    return text(f"\n{title}", "bold")


def table(*columns: str) -> Table:
    """A column whose name starts with ">" is set to the right."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        grid.add_column(
            name.lstrip(">"), justify="right" if name[0] == ">" else "left", overflow="fold"
        )
    return grid


def number(value: float, spelling: str = ".4f") -> str:
    return format(value, spelling) if value == value else "-"
