"""What a request says about its asker, from ids and words to arrays and tables."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from reco.arrays import Bools, Ints
from reco.data.histories import Histories
from reco.data.ratings import RatingScale
from reco.data.reading.columns.times import parse_times
from reco.data.reading.roles import plain
from reco.data.reading.sources.table import to_arrow
from reco.data.vocabulary import Id, Ids, Vocabulary, as_ids, id_text
from reco.errors import InputError, suggestion
from reco.scorers.occasions import PARTS_OF_DAY, SEASONS

History: TypeAlias = Ids | Mapping[Id, float | bool]
"""Liked items, oldest first; or each item with its rating, or with whether it was liked."""
Facts: TypeAlias = Mapping[str, Any] | pd.DataFrame
"""One set for all askers, or a row for each."""

CALENDAR = ("timestamp", "hour", "weekday", "season")
_FEW = 1000
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SPELLINGS: dict[str, dict[str, str]] = {
    "hour": {key: part for hour, part in enumerate(PARTS_OF_DAY) for key in (str(hour), part)},
    "weekday": {key.lower(): day for day in _WEEKDAYS for key in (day, day[:3])},
    "season": {season.lower(): season for season in SEASONS},
}


def answers(history: History, items: Vocabulary, scale: RatingScale | None, time: int) -> Histories:
    """One row. Items that the catalogue lacks are passed over."""
    if (
        isinstance(history, pd.Series)
        and history.index.dtype == "str"
        and history.dtype.kind in "bif"
    ):
        history = dict(zip(history.index, history, strict=True))
    given = list(history.values()) if isinstance(history, Mapping) else None
    indices = _indices(history, items)
    events = likes(np.array([0, len(indices)]), indices, len(items), scale, time)
    for n, answer in enumerate(given or []):
        if isinstance(answer, bool | np.bool_):
            events.weights[n] = answer or scale is not None
            events.ratings[n] = scale.low if scale and not answer else events.ratings[n]
        elif scale and isinstance(answer, Real) and scale.low <= float(answer) <= scale.high:
            events.ratings[n] = answer
        else:
            ratings = f", or a rating from {scale.low:g} to {scale.high:g}" if scale else ""
            raise InputError(f"An answer is true or false{ratings}, not {answer!r}.")
    return events.where(indices >= 0)


def allowed(items: Vocabulary, allow: Ids | None, deny: Ids | None) -> Bools:
    """Per item. Ids that the catalogue lacks are passed over."""
    mask = np.full(len(items) + 1, allow is None)  # The last takes those.
    for ids, verdict in ((allow, True), (deny, False)):
        if ids is not None:
            mask[_indices(ids, items)] = verdict
    return mask[:-1]


def likes(starts: Ints, items: Ints, count: int, scale: RatingScale | None, time: int) -> Histories:
    """Where there is a scale, a like is a rating in the middle of the liked ones."""
    events = Histories.of_items(starts, items, count)
    events.times[:] = time + 1 + np.arange(len(items))  # In the order given.
    if scale:
        events.ratings[:] = (scale.like_from + max(scale.high, scale.like_from)) / 2
    return replace(events, like_from=scale.like_from if scale else 0.0)


def facts(
    stated: Facts | None, known: tuple[str, ...], rows: int, what: str
) -> pd.DataFrame | None:
    """A profile or a context as a table with the model's column names."""
    if stated is None or (isinstance(stated, Mapping) and not stated):
        return None
    if isinstance(stated, Mapping):
        cells = {
            key: "|".join(map(str, v)) if isinstance(v, list) else v for key, v in stated.items()
        }
        stated = pd.DataFrame([cells]).take(np.zeros(rows, np.int64))
    if len(stated) != rows:
        raise InputError(f"The {what} has {len(stated):,} rows, and {rows:,} are asked about.")
    names = {plain(name): name for name in known}
    for name in map(str, stated.columns):
        if plain(name) not in names:
            remedy = suggestion(name, known) if known else "It was fitted without any."
            raise InputError(f"The model knows no {what} attribute '{name}'. {remedy}")
    if len({plain(str(name)) for name in stated.columns}) < len(stated.columns):
        raise InputError(f"The {what} names one attribute twice.")
    table = stated.rename(columns=lambda name: names[plain(str(name))]).reset_index(drop=True)
    return _with_times(table, known[: -len(CALENDAR)]) if what == "context" else table


def _indices(ids: Ids, items: Vocabulary) -> Ints:
    if isinstance(ids, list | dict) and len(ids) < _FEW:  # pandas would be most of the time.
        return np.array([items.index(id_text(id)) for id in ids], np.int32)
    return items.find(as_ids(ids))


def _with_times(context: pd.DataFrame, own_columns: tuple[str, ...]) -> pd.DataFrame:
    if "timestamp" in context:
        times = parse_times(pa.chunked_array(to_arrow(context["timestamp"])), "The context")
        if (times.empty | times.unreadable).any():
            raise InputError("A context's timestamp is ISO 8601, or Unix time.")
        context["timestamp"] = times.values.view("datetime64[us]")
    for name in _SPELLINGS.keys() & set(context.columns) - set(own_columns):
        keys = as_ids(context[name]).str.lower().str.replace(r"^0?(\d+):.*", r"\1", regex=True)
        for key in set(keys) - set(_SPELLINGS[name]):
            raise InputError(f"'{key}' is no {name}. {suggestion(key, _SPELLINGS[name])}")
        context[name] = keys.map(_SPELLINGS[name])
    return context
