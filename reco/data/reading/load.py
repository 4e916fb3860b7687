"""From settings to a dataset."""

from dataclasses import replace
from functools import partial

import pandas as pd

from reco.data.dataset import Dataset
from reco.data.ratings import RatingScale
from reco.data.reading.events import clean_events
from reco.data.reading.ids import parse_ids
from reco.data.reading.roles import EVENT_ROLES, ITEM_ROLES, find_columns, names_roles
from reco.data.reading.settings import DataSettings
from reco.data.reading.sources import read_table
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError


def read_dataset(
    settings: DataSettings, events: pd.DataFrame | None = None, items: pd.DataFrame | None = None
) -> Dataset:
    source = settings.events if events is None else events
    if source is None:
        raise InputError("No events were given. Name their file, or set `events` in reco.toml.")
    is_header = partial(
        names_roles, roles=EVENT_ROLES, stated=settings.columns, required=("user", "item")
    )
    clean = clean_events(read_table(source, is_header), settings)
    described = settings.items if items is None else items
    attributes = pd.DataFrame() if described is None else _read_items(described)
    users = Vocabulary.of(clean.users.used)
    catalogue = Vocabulary.of(clean.items.used.append(attributes.index.astype("str")))
    scale = None if clean.ratings is None else RatingScale.of(clean.ratings)
    if scale and settings.like_from is not None:
        scale = replace(scale, like_from=settings.like_from)
    data = Dataset.build(
        users,
        catalogue,
        clean.users.indices(users),
        clean.items.indices(catalogue),
        weights=clean.weights,
        ratings=clean.ratings,
        times=clean.times,
        scale=scale,
        item_attributes=attributes.reindex(catalogue.ids).reset_index(drop=True),
    )
    return replace(data, rejected=clean.rejected)


def _read_items(source: str | pd.DataFrame) -> pd.DataFrame:
    table = read_table(source, partial(names_roles, roles=ITEM_ROLES, stated={}, required=["item"]))
    names = table.cells.column_names
    at = find_columns(table.name, names, ITEM_ROLES, {}).get("item")
    if at is None:
        raise InputError(f"{table.name} has no item column that reco knows. Name it 'item'.")
    ids = parse_ids(table.cells.column(at), table.name)
    frame: pd.DataFrame = table.cells.remove_column(at).to_pandas().set_axis(ids.ids[ids.codes])
    return frame[~ids.empty & ~frame.index.duplicated()]
