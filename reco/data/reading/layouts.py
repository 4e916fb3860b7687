"""Wide tables and lists of items, unfolded to one event per row."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading.columns import lists
from reco.data.reading.columns.cells import plain_column, words_in
from reco.data.reading.columns.numbers import parse_ratings
from reco.data.reading.roles import EVENT_ROLES, candidates, find_column, is_total
from reco.data.reading.settings import EventSource
from reco.data.reading.sources.table import Table, chained
from reco.errors import InputError


def unfold_wide(table: Table, settings: EventSource) -> Table:
    """A header names the columns' ids, and the first column the rows'. Else both are numbered."""
    down, across = ("user", "item") if settings.layout == "users_as_rows" else ("item", "user")
    names = table.names
    kept = [at for at, name in enumerate(names) if name or at == 0]
    ignored = [at for at in kept if not names[at] and table.cells.field(at).type == pa.null()]
    kept = [at for at in kept if at not in ignored]
    numbered = all(names[at] == str(at + 1) for at in kept)
    stated = settings.columns.get(down, "" if numbered else kept[0] + 1)
    if stated == "":
        row_ids = pa.chunked_array([np.arange(1, len(table.cells) + 1)])
    else:
        id_column = find_column(table.name, names, stated)
        row_ids, kept = table.cells.column(id_column), [at for at in kept if at != id_column]
    kept = kept[:-1] if kept and is_total(names[kept[-1]]) else kept
    height = len(row_ids) - (len(row_ids) > 0 and is_total(str(row_ids[-1])))
    column_ids = [str(n + 1) if numbered else names[at].strip() for n, at in enumerate(kept)]
    if not kept:
        raise InputError(f"{table.name} has no columns of ratings.")
    if twice := [name for name, count in Counter(column_ids).items() if count > 1]:
        raise InputError(
            f"{table.name} has several columns for {across} '{twice[0]}'. "
            "If its first row is no header, set `header` to false."
        )

    distinct_ids = pc.count_distinct(plain_column(row_ids).cast(pa.string())).as_py()
    if distinct_ids < len(row_ids) - row_ids.null_count:
        raise InputError(
            f"{table.name} has several rows for one {down}. If its first column holds ratings and "
            f"not ids, say so with --column {down}="
        )
    labelled = not names[0] or numbered or candidates(names[:1], down, EVENT_ROLES)
    if settings.header is None and not labelled and all(map(str.isdecimal, column_ids)):
        raise InputError(f"{table.name}: its first row could be ids or ratings. Set `header`.")

    cells = chained(table.cells.column(at)[:height] for at in kept)
    rated = np.flatnonzero(~parse_ratings(cells, table.name, settings).empty)
    columns, rows = np.divmod(rated, max(height, 1))
    events = {
        down: row_ids.take(rows),
        across: pa.array(column_ids).take(columns),
        "rating": cells.take(rated),
    }
    return table.unfolded(pa.table(events), rows)


def unfold_lists(table: Table, at: int) -> Table:
    """One row for each member of the lists in column `at`. An empty list leaves an empty cell."""
    column = plain_column(table.cells.column(at))
    if not pa.types.is_nested(column.type):
        texts = pd.Series(words_in(column)).astype("str")
        if lists.holds_literals(texts):
            values = [lists.literal(text, table.where(at)) for text in texts.fillna("[]")]
            values = [[] if value is lists.UNREADABLE else value for value in values]
        else:
            values = texts.fillna("").str.split(r"[|,;]", regex=True).tolist()
        column = pa.chunked_array([list(map(lists.names_in, values))], pa.list_(pa.string()))
    elif not hasattr(column.type, "value_type"):
        raise InputError(f"{table.where(at)} holds records, not lists of items.")
    lengths = np.asarray(pc.list_value_length(column).fill_null(0))
    rows = np.repeat(np.arange(len(lengths)), np.maximum(lengths, 1))
    filled = lengths[rows] > 0
    items = pc.list_flatten(column).take(pa.array(np.cumsum(filled) - 1, mask=~filled))
    others = table.cells.remove_column(at).take(rows)
    return table.unfolded(others.add_column(at, table.names[at], items), rows)
