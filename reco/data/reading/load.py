"""From settings to a dataset."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reco.arrays import Floats
from reco.data.dataset import Dataset
from reco.data.findings import EventType, Findings
from reco.data.ratings import RatingScale
from reco.data.reading.event_types import settled
from reco.data.reading.events import Events
from reco.data.reading.friends import link_matrix, read_links
from reco.data.reading.partitions import read_parts
from reco.data.reading.roles import plain
from reco.data.reading.settings import DataSettings, EventSource, SideSource
from reco.data.reading.side_tables import Described, Entity, Known, joined, read_side_table
from reco.data.reading.sources import check_exists
from reco.data.timing import DAY
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError
from reco.executor import in_parallel


def check_sources(settings: DataSettings) -> None:
    """Finds at once what is missing, so that nobody waits for a server to be told."""
    if not settings.events and not settings.items:
        raise InputError("No events were given. Name their file, or set `events` in reco.toml.")
    for source in settings.sources:
        check_exists(source)


def read_dataset(settings: DataSettings) -> Dataset:
    check_sources(settings)
    sources = settings.events or [EventSource(source=pd.DataFrame({"user": [], "item": []}))]
    parts = [
        part for source in sources for part in read_parts(settings.completed(source), settings)
    ]
    _check_times(parts)
    user_ids = _chained(part.users.used for part in parts)
    item_ids = _chained(part.items.used for part in parts)

    item_tables = _side_tables("item", settings.items, item_ids, parts, settings)
    user_tables = _side_tables("user", settings.users, user_ids, parts, settings)
    links = [read_links(settings.completed(source), user_ids) for source in settings.friends]
    linked = (ids for table in links for ids in (table.users, table.friends))
    users = Vocabulary.of(_chained([user_ids, *(table.ids for table in user_tables), *linked]))
    items = Vocabulary.of(_chained([item_ids, *(table.ids for table in item_tables)]))

    user_indices, item_indices = in_parallel(
        lambda: _end_to_end([part.users.indices(users) for part in parts]),
        lambda: _end_to_end([part.items.indices(items) for part in parts]),
    )
    times, ratings = _column(parts, "times", 0), _column(parts, "ratings", np.nan)
    weights, units = _column(parts, "weights", 1.0), _column(parts, "units", 1.0)
    if weights is not None and times is not None and (weights < 0).any():
        dated = (times % int(DAY) == 0) & (times > 0)
        # A return that has only a date came after that day's purchases.
        if not dated.all():
            times = np.where(dated & (weights < 0), times + int(DAY) - 1, times)
    if weights is not None and units is not None:
        weights = settled(user_indices, item_indices, times, weights, units)
    data = Dataset.build(
        users,
        items,
        user_indices,
        item_indices,
        weights=weights,
        ratings=ratings,
        times=times,
        baskets=_column(parts, "baskets", np.uint64(0)),
        context=_context(parts),
        scale=stated_scale(ratings, settings),
    )
    notes = [
        note for tables in (item_tables, user_tables, links) for t in tables for note in t.notes
    ]
    return replace(
        data,
        item_attributes=joined(item_tables, items),
        user_attributes=joined(user_tables, users),
        friends=link_matrix(links, users) if links else None,
        repeats=settings.repeats,
        rejected=pd.concat([part.rejected for part in parts], ignore_index=True),
        findings=_findings(parts, notes, settings),
    )


def require_events(data: Dataset) -> None:
    """A new site may have only a catalogue, but an empty export is no new site."""
    if data.unusable > len(data):
        raise InputError(f"Most rows are unusable ({data.rejections}).")
    if not len(data) and data.findings.sources:
        raise InputError("There are no events.")


def _check_times(parts: list[Events]) -> None:
    untimed = [part for part in parts if part.times is None and len(part)]
    if untimed and any(part.times is not None for part in parts):
        raise InputError(
            f"{untimed[0].findings.name} has no timestamps and other sources do, so their events "
            "cannot be put in order. Name its timestamp column, or drop time everywhere with "
            "--column timestamp="
        )


def _side_tables(
    entity: Entity,
    sources: Sequence[SideSource],
    ids: "pd.Index[str]",
    parts: list[Events],
    settings: DataSettings,
) -> list[Described]:
    known = Known(entity, ids, {part.findings.roles[entity] for part in parts})
    return [
        read_side_table(settings.completed(s), s.via and settings.completed(s.via), known)
        for s in sources
    ]


def _chained(groups: Iterable["pd.Index[str]"]) -> "pd.Index[str]":
    first, *others = groups
    return first.append(others) if others else first


def _end_to_end(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _column(parts: list[Events], name: str, default: object) -> NDArray[Any] | None:
    columns = [getattr(part, name) for part in parts]
    if all(column is None for column in columns):
        return None
    return _end_to_end(
        [np.full(len(p), default) if c is None else c for p, c in zip(parts, columns, strict=True)]
    )


def _context(parts: list[Events]) -> pd.DataFrame:
    return pd.concat([part.context for part in parts], ignore_index=True).astype("category")


def stated_scale(ratings: Floats | None, settings: DataSettings) -> RatingScale | None:
    scale = None if ratings is None else RatingScale.of(ratings)
    if scale and settings.scale:
        scale = RatingScale.between(*settings.scale)
    if scale and settings.like_from is not None:
        scale = replace(scale, like_from=settings.like_from)
    return scale


def _findings(parts: list[Events], notes: list[str], settings: DataSettings) -> Findings:
    types: dict[str, EventType] = {}
    for name, found in (entry for part in parts for entry in part.types.items()):
        rows = found.rows + (types[name].rows if name in types else 0)
        types[name] = found.model_copy(update={"rows": rows})
    absent = [name for name in settings.weights if plain(name) not in map(plain, types)]
    return Findings(
        sources=list({id(p.findings): p.findings for p in parts if settings.events}.values()),
        event_types=dict(sorted(types.items(), key=lambda entry: -entry[1].rows)),
        notes=notes + [f"`weights` names '{name}', but no event has that type." for name in absent],
    )
