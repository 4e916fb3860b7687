"""A source of many Parquet files, read on a cluster. No worker holds more than its own file.

Each gives back its events as codes and numbers. What only the whole can tell is settled here.
"""

from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np
import pandas as pd

from reco.data.ratings import usual_range
from reco.data.reading.context import tells_apart
from reco.data.reading.event_table import read_event_table
from reco.data.reading.events import Events, events_in, off_the_scale
from reco.data.reading.location import Location
from reco.data.reading.roles import tidy
from reco.data.reading.settings import DataSettings, EventSource
from reco.data.reading.sources.database import is_database
from reco.data.reading.sources.files import File, files_at
from reco.data.reading.sources.parquet import PARQUET_SUFFIXES
from reco.errors import InputError
from reco.executor import cluster, spread


def read_parts(source: EventSource, settings: DataSettings) -> list[Events]:
    files = _partitions(source) if cluster() else []
    if len(files) > 1:
        # One file may be unclear where the whole is not, as with a single day's dates.
        with suppress(InputError):
            parts = _read_apart(files, source, settings)
            if len({part.times is None for part in parts if len(part)}) < 2:
                return parts
    return [events_in(*read_event_table(source), source, settings)]


def _read_apart(files: list[File], source: EventSource, settings: DataSettings) -> list[Events]:
    def read(chosen: list[File], scale: tuple[float, float]) -> list[tuple[Events, set[str]]]:
        rules = DataSettings.model_construct(weights=settings.weights, scale=scale)
        return spread(_read, [(file,) for file in chosen], source, rules)

    found = read(files, settings.scale or (-inf, inf))
    rated = {n: part.ratings for n, (part, _) in enumerate(found) if part.ratings is not None}
    if rated and not settings.scale:
        scale = usual_range(np.concatenate(list(rated.values())))
        again = [n for n, ratings in rated.items() if off_the_scale(ratings, scale).any()]
        for n, result in zip(again, read([files[n] for n in again], scale), strict=True):
            found[n] = result
    parts, context = [part for part, _ in found], _context(found, source)
    findings = max(parts, key=lambda part: len(part.findings.roles)).findings
    findings = findings.model_copy(update={"name": source.name, "context": list(context)})
    return [
        replace(
            part,
            context=part.context.reindex(columns=list(context)).astype(context),
            findings=findings,
        )
        for part in parts
    ]


def _partitions(source: EventSource) -> list[File]:
    origin = source.origin
    if (
        not isinstance(origin, Location)
        or is_database(origin)
        or source.layout not in (None, "events")
    ):
        return []
    files = files_at(origin)
    return files if all(file.name.lower().endswith(PARQUET_SUFFIXES) for file in files) else []


def _read(file: File, source: EventSource, settings: DataSettings) -> tuple[Events, set[str]]:
    """With the names of the columns that it has found to be no context."""
    table, at = read_event_table(source, [file])
    events = events_in(table, at, source, settings, whole=False)
    filled = (
        name
        for name, cells in zip(table.names, table.cells.columns, strict=True)
        if cells.null_count < len(cells)
    )
    return events, set(map(tidy, filled)) - set(events.context)


def _context(
    found: list[tuple[Events, set[str]]], source: EventSource
) -> dict[str, pd.CategoricalDtype]:
    values: dict[str, set[str]] = {}
    for part, _ in found:
        for name, column in part.context.items():
            values.setdefault(str(name), set()).update(column.cat.categories)
    rows, others = sum(len(part) for part, _ in found), {n for _, names in found for n in names}
    return {
        name: pd.CategoricalDtype(pd.Index(sorted(words), dtype="str"))
        for name, words in values.items()
        if source.context is not None or (name not in others and tells_apart(len(words), rows))
    }
