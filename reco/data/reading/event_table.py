"""A source of events as a table of one event per row, with the roles of its columns."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading.columns.cells import is_text, plain_column, words_in
from reco.data.reading.layouts import unfold_lists, unfold_wide
from reco.data.reading.roles import EVENT_ROLES, LIST_ROLES, find_columns, plain
from reco.data.reading.settings import EventSource
from reco.data.reading.sources import read_table
from reco.data.reading.sources.files import File
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.table import Table
from reco.errors import InputError

_REQUIRED = ("user", "item")
_MOVIELENS = ("user", "item", "rating", "timestamp")


def read_event_table(
    source: EventSource, only: Sequence[File] = ()
) -> tuple[Table, dict[str, int]]:
    if source.layout in ("users_as_rows", "users_as_columns"):
        table = unfold_wide(read_table(Wanted(source, EVENT_ROLES, ())), source)
        return table, find_columns(table.name, table.names, EVENT_ROLES, {})
    roles = LIST_ROLES if source.layout == "item_lists" else EVENT_ROLES
    table = read_table(Wanted(source, roles, _REQUIRED, _MOVIELENS), only)
    if "timestamp" not in source.columns:
        table = _join_date_and_time(table)
    at = find_columns(table.name, table.names, roles, source.columns)
    for role in _REQUIRED:
        if role not in at:
            raise InputError(_how_to_name(role, table))
    if "timestamp" in at and "timestamp" not in source.columns and _is_worded(table, at):
        del at["timestamp"]
    return unfold_lists(table, at["item"]) if source.layout == "item_lists" else table, at


def _join_date_and_time(table: Table) -> Table:
    """Spreadsheets often keep the day and the time of day in two columns."""
    names = [plain(name) for name in table.names]
    if "date" not in names or "time" not in names:
        return table
    day, clock = (words_in(table.cells.column(names.index(name))) for name in ("date", "time"))
    cells = table.cells
    if clock.categories.str.match(r"\d\d?:\d\d").any():
        days = pd.Series(day).astype("str").str.replace(r"[ T]00:00:00.*", "", regex=True)
        joined = days + " " + pd.Series(clock).astype("str").fillna("00:00")
        name = table.names[names.index("date")]
        cells = cells.set_column(names.index("date"), name, pa.array(joined, from_pandas=True))
        return replace(table, cells=cells.set_column(names.index("time"), "", pa.nulls(len(cells))))
    return table


def _is_worded(table: Table, at: dict[str, int]) -> bool:
    """A `time` column of words, such as "weekend", is context."""
    if plain(table.names[at["timestamp"]]) != "time":
        return False
    column = plain_column(table.cells.column(at["timestamp"]))
    digits = (pc.any(pc.match_substring_regex(chunk, r"\d")).as_py() for chunk in column.chunks)
    return is_text(column) and not any(digits)


def _how_to_name(role: str, table: Table) -> str:
    names = table.names
    other_shapes = "For a wide table, or one line per user, set `layout` (--layout)."
    if all(name in ("", str(at + 1)) for at, name in enumerate(names)):
        first = [str(column[0]) for column in table.cells.columns[:8] if len(column)]
        return (
            f"{table.name} has no header. Its first row is: {', '.join(first)[:200]}. Give each "
            f"column's position, as in --column user=1 --column item=2. {other_shapes}"
        )
    return (
        f"{table.name} has no {role} column that reco knows. Its columns are: "
        f"{table.listed_names}. Name it with --column {role}=NAME. {other_shapes}"
    )
