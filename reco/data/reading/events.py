"""From a table to clean events. Every row is either accepted or rejected with a reason."""

from collections import Counter
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Hashes, Ints
from reco.data.findings import OFF_THE_SCALE, WEIGHTLESS, EventType, SourceFindings
from reco.data.ratings import usual_range
from reco.data.reading.columns.cells import Parsed
from reco.data.reading.columns.ids import IdColumn, parse_ids
from reco.data.reading.columns.numbers import parse_numbers, parse_ratings
from reco.data.reading.columns.times import parse_times
from reco.data.reading.context import read_context
from reco.data.reading.event_types import weight_of
from reco.data.reading.settings import DataSettings, EventSource
from reco.data.reading.sources.table import Table
from reco.data.vocabulary import hash_ids
from reco.errors import InputError
from reco.executor import in_parallel

_LARGEST = 1e15
_MOST_TYPES = 200


@dataclass(frozen=True)
class Events:
    """One source's accepted rows. None stands for a role that it has no column for."""

    users: IdColumn
    items: IdColumn
    times: Ints | None
    ratings: Floats | None
    weights: Floats | None
    units: Floats | None
    """The weight of each event's type."""
    baskets: Hashes | None
    context: pd.DataFrame
    types: dict[str, EventType]
    rejected: pd.DataFrame
    findings: SourceFindings

    def __len__(self) -> int:
        return len(self.users.codes)


def events_in(
    table: Table,
    at: dict[str, int],
    source: EventSource,
    settings: DataSettings,
    whole: bool = True,
) -> Events:
    ids, values = _parse(table, at, source)
    users, items = ids["user"], ids["item"]
    times, ratings, amounts = (values.get(role) for role in ("timestamp", "rating", "weight"))
    units, types = _units(ids.get("event"), table, source, settings)

    faults = {
        "no user": users.holds(""),
        "no item": items.holds(""),
        "the header again": _are_headers(table, at, users, items),
        **{f"unreadable {role}": column.unreadable for role, column in values.items()},
    }
    if times:
        if 2 * times.unreadable.sum() > len(times.values):
            example = table.cells.column(at["timestamp"])[int(times.unreadable.argmax())]
            raise InputError(
                f"{table.where(at['timestamp'])}: times like '{str(example)[:60]}' are unreadable. "
                "Set `time_format`, or do without time: --column timestamp="
            )
        faults["no timestamp"] = times.empty
    if ratings:
        faults[OFF_THE_SCALE] = off_the_scale(ratings.values, settings.scale)
    if amounts:
        faults["weight too large"] = np.abs(amounts.values) > _LARGEST
    if units is not None:
        faults[WEIGHTLESS] = units == 0
    occurring = (fault for fault in faults.values() if fault.any())
    bad = reduce(np.logical_or, occurring, faults["no user"])
    rows = ~bad if bad.any() else slice(None)

    weights = _weights(amounts.values if amounts else None, units)
    baskets = ids.get("basket")
    context = pd.DataFrame(
        read_context(table, set(at.values()), source, whole), pd.RangeIndex(len(bad))
    )
    used = {role: table.names[n] for role, n in at.items() if role in ids or role in values}
    return Events(
        users.where(rows),
        items.where(rows),
        times.values[rows] if times else None,
        ratings.values[rows] if ratings else None,
        None if weights is None else weights[rows],
        None if units is None else units[rows],
        (hash_ids(baskets.ids) * (baskets.ids != ""))[baskets.codes[rows]] if baskets else None,
        context[rows].reset_index(drop=True),
        types,
        _rejections(table, faults, np.flatnonzero(bad), at, users),
        SourceFindings(
            name=table.name, roles=used, context=list(context), time_unit=times and times.unit
        ),
    )


def _parse(
    table: Table, at: dict[str, int], source: EventSource
) -> tuple[dict[str, IdColumn], dict[str, Parsed]]:
    """The columns of ids, and those of values. One that is empty throughout counts as absent."""
    parsers = {
        "timestamp": partial(parse_times, day_first=source.day_first, spelling=source.time_format),
        "rating": partial(parse_ratings, settings=source),
        "weight": partial(parse_numbers, decimal=source.decimal, counts=True),
    }
    work = [
        partial(parsers.get(role, parse_ids), table.cells.column(n), table.where(n))
        for role, n in at.items()
    ]
    columns = dict(zip(at, in_parallel(*work), strict=True))
    ids = {role: column for role, column in columns.items() if isinstance(column, IdColumn)}
    values = {role: column for role, column in columns.items() if isinstance(column, Parsed)}
    return ids, {role: column for role, column in values.items() if not column.empty.all()}


def _units(
    column: IdColumn | None, table: Table, source: EventSource, settings: DataSettings
) -> tuple[Floats | None, dict[str, EventType]]:
    if column is None and source.event is None:
        return None, {}
    column = column or IdColumn(pd.Index([""]), np.zeros(len(table.cells), np.int32))
    if len(column.ids) > _MOST_TYPES:
        raise InputError(
            f"{table.name} has {len(column.ids):,} types of event, such as '{column.ids[0]}'. "
            "If that column holds no types, say so with --column event="
        )
    names = [name or source.event or "" for name in column.ids]
    weights = [weight_of(name, settings.weights) for name in names]
    units = np.array([1 if weight is None else weight for weight in weights], np.float32)
    counts, types = np.bincount(column.codes, minlength=len(names)), {}
    rows: Counter[str] = Counter()
    for name, count, unit, weight in zip(names, counts, units, weights, strict=True):
        rows[key := name.casefold()] += int(count)
        types[key] = EventType(rows=rows[key], weight=float(unit), known=weight is not None)
    return units[column.codes], types


def _weights(amounts: Floats | None, units: Floats | None) -> Floats | None:
    if amounts is None:
        return units
    amounts = np.nan_to_num(amounts, nan=1.0)
    if units is None:
        return amounts
    # Exports give views a quantity of 0, and returns one of either sign.
    amounts[amounts == 0] = 1
    return np.where(units < 0, np.abs(amounts), amounts) * units


def _are_headers(table: Table, at: dict[str, int], users: IdColumn, items: IdColumn) -> Bools:
    """Exports that were joined end to end repeat their header."""
    user, item = (table.names[at[role]].strip() for role in ("user", "item"))
    found = users.holds(user) if not user.isdecimal() else np.zeros(len(users.codes), np.bool_)
    return found & items.holds(item) if found.any() else found


def off_the_scale(ratings: Floats, stated: tuple[float, float] | None) -> Bools:
    low, high = stated or usual_range(ratings)
    return np.asarray((ratings < np.float32(low)) | (ratings > np.float32(high)))


def _rejections(
    table: Table, faults: dict[str, Bools], rows: Ints, at: dict[str, int], users: IdColumn
) -> pd.DataFrame:
    rejected = table.places(rows)
    rejected["reason"] = np.select([fault[rows] for fault in faults.values()], list(faults), "")
    if len(rows):
        for role in at:
            rejected[role] = table.cells.column(at[role]).take(rows).to_pandas()
        rejected["user"] = users.ids[users.codes[rows]]  # As an erasure will name them.
    if table.malformed:
        rejected = pd.concat([rejected, pd.DataFrame(table.malformed)])
    return rejected.sort_values(["source", "line"], ignore_index=True, kind="stable")
