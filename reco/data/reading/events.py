"""From a table to clean events. Every row is either accepted or rejected with a reason."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints
from reco.data.reading.cells import Parsed
from reco.data.reading.ids import IdColumn, parse_ids
from reco.data.reading.numbers import parse_numbers
from reco.data.reading.roles import EVENT_ROLES, find_columns
from reco.data.reading.settings import DataSettings
from reco.data.reading.table import Table
from reco.data.reading.times import parse_times
from reco.errors import InputError

_LARGEST = 1e15


@dataclass(frozen=True)
class Events:
    users: IdColumn
    items: IdColumn
    times: Ints | None
    ratings: Floats | None
    weights: Floats | None
    rejected: pd.DataFrame


def clean_events(table: Table, settings: DataSettings) -> Events:
    names = table.cells.column_names
    at = find_columns(table.name, names, EVENT_ROLES, settings.columns)
    for role in ("user", "item"):
        if role not in at:
            raise InputError(
                f"{table.name} has no {role} column that reco knows. Its columns are: "
                f"{', '.join(names[:30])}. Name it with --column {role}=NAME."
            )

    def where(role: str) -> str:
        return f"{table.name}, column '{names[at[role]]}'"

    users, items = (parse_ids(table.cells.column(at[r]), where(r)) for r in ("user", "item"))
    faults = {"no user": users.empty, "no item": items.empty}
    parsed: dict[str, Parsed] = {}
    for role in ("timestamp", "rating", "weight"):
        if role in at:
            column = table.cells.column(at[role])
            if role == "timestamp":
                values = parse_times(column, where(role), settings.day_first)
            else:
                values = parse_numbers(column, where(role), settings.decimal)
            if not values.empty.all():
                parsed[role] = values
                faults[f"unreadable {role}"] = values.unreadable
    if times := parsed.get("timestamp"):
        faults["no timestamp"] = times.empty
    if ratings := parsed.get("rating"):
        faults["rating far off the scale"] = _far_off(ratings.values)
    if weights := parsed.get("weight"):
        faults["weight too large"] = np.abs(weights.values) > _LARGEST

    good = ~np.logical_or.reduce(list(faults.values()))
    rows = slice(None) if good.all() else good
    return Events(
        IdColumn(users.ids, users.codes[rows]),
        IdColumn(items.ids, items.codes[rows]),
        times.values[rows] if times else None,
        ratings.values[rows] if ratings else None,
        np.nan_to_num(weights.values[rows], nan=1.0) if weights else None,
        _rejections(table, faults, np.flatnonzero(~good), at),
    )


def _far_off(ratings: Floats) -> Bools:
    """A stray 55 among five stars would stretch the scale until nothing else was a like."""
    finite = ratings[np.isfinite(ratings)]
    if not len(finite):
        return np.zeros(len(ratings), np.bool_)
    low = min(float(np.quantile(finite, 0.01, method="higher")), 1)
    high = float(np.quantile(finite, 0.99, method="lower"))
    room = max(high - low, 4)
    return np.asarray((ratings < low - room) | (ratings > high + room))


def _rejections(
    table: Table, faults: dict[str, Bools], rows: Ints, at: dict[str, int]
) -> pd.DataFrame:
    lines = table.lines()[rows] if len(rows) else rows
    reasons = np.select([fault[rows] for fault in faults.values()], list(faults), "")
    cells = {role: table.cells.column(at[role]).take(rows).to_pandas() for role in at}
    rejected = pd.DataFrame({"line": lines, "reason": reasons, **cells})
    if table.malformed:
        rejected = pd.concat([rejected, pd.DataFrame(table.malformed)])
    return rejected.sort_values("line", ignore_index=True)
