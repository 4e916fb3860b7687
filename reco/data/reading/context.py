"""Columns of events that describe the occasion, such as a place or a device."""

import re

import pandas as pd

from reco.data.reading.columns.cells import is_text, plain_column, words_in
from reco.data.reading.roles import find_column, tidy
from reco.data.reading.settings import EventSource
from reco.data.reading.sources.table import Table
from reco.errors import InputError

_MOST_VALUES = 50
_GLANCE = 2000
_WORDS = re.compile(r"[^\W\d_].{0,39}")


def read_context(
    table: Table, taken: set[int], settings: EventSource, whole: bool
) -> dict[str, "pd.Categorical[str]"]:
    """Unless the table is `whole`, also the columns that could prove to be context."""
    names = table.names
    if settings.context is not None:
        stated = [find_column(table.name, names, column) for column in settings.context]
        for at in stated:
            if table.cells.field(at).type.num_fields:
                raise InputError(f"{table.where(at)} holds lists or records, not context.")
        return {tidy(names[at]): words_in(table.cells.column(at)) for at in stated}
    found = {}
    for at, name in enumerate(names):
        glance = plain_column(table.cells.column(at).slice(0, _GLANCE))
        worded = is_text(glance) or glance.type == "bool"
        if at not in taken and tidy(name) and worded and _are_few_words(words_in(glance)):
            values = words_in(table.cells.column(at))
            telling = not whole or tells_apart(len(values.categories), len(values))
            if telling and _are_few_words(values):
                found[tidy(name)] = values
    return found


def tells_apart(words: int, rows: int) -> bool:
    return 1 < words <= min(_MOST_VALUES, rows // 2)


def _are_few_words(values: "pd.Categorical[str]") -> bool:
    return len(values.categories) <= _MOST_VALUES and all(map(_WORDS.fullmatch, values.categories))
