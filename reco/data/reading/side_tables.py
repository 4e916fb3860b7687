"""Tables that describe items or users, joined to the events' ids."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Ints, starts_of
from reco.data.attributes import TITLES, as_frame
from reco.data.reading.columns.attributes import parse_attribute
from reco.data.reading.columns.ids import parse_ids
from reco.data.reading.roles import (
    EVENT_ROLES,
    ITEM_ROLES,
    USER_ROLES,
    Roles,
    candidates,
    find_columns,
    is_total,
    plain,
    tidy,
)
from reco.data.reading.settings import SideSource, Source
from reco.data.reading.sources import read_table
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.table import Table
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError

Entity: TypeAlias = Literal["item", "user"]
TextIndex: TypeAlias = "pd.Index[str]"

_MOVIELENS = {"item": ("item", "title", "genres"), "user": ("user", "gender", "age", "job", "zip")}
_TAGS = ("tag", "tagid", "keyword", "label", "genre", "category", "topic", "interest")


@dataclass(frozen=True)
class Described:
    """Row n of each column describes `ids[n]`. No id comes twice."""

    ids: TextIndex
    columns: dict[str, pa.Array]
    notes: list[str]

    def take(self, ids: TextIndex, rows: Ints) -> Self:
        """Under other ids, where row -1 is empty."""
        indices = pa.array(rows, mask=rows < 0)
        columns = {name: column.take(indices) for name, column in self.columns.items()}
        return replace(self, ids=ids, columns=columns)


@dataclass(frozen=True)
class Known:
    """What the events say of one entity."""

    entity: Entity
    ids: TextIndex
    column_names: set[str]

    @property
    def roles(self) -> Roles:
        """A side table's id column is likeliest to be named as in the events."""
        usual = (ITEM_ROLES if self.entity == "item" else USER_ROLES)[self.entity]
        return {self.entity: (self.plain_names, *usual)}

    @property
    def plain_names(self) -> set[str]:
        return {plain(name) for name in self.column_names if not name.isdecimal()}


def read_side_table(source: SideSource, via: Source | None, known: Known) -> Described:
    described = _read_linked(source, via, known) if via else _read_direct(source, known)
    if len(known.ids) and not known.ids.isin(described.ids).any():
        its, theirs = (", ".join(ids[:3]) or "none" for ids in (described.ids, known.ids))
        raise InputError(
            f"{source.name} shares no {known.entity} with the events: it has ids such as {its}, "
            f"and they have {theirs}. Check its `columns`, or give a link table with `via`."
        )
    return described


def joined(tables: list[Described], vocabulary: Vocabulary) -> pd.DataFrame:
    """Where tables share a column's name, the first has its say and later ones fill its gaps."""
    columns: dict[str, pa.Array] = {}
    for table in tables:
        aligned = table.take(vocabulary.ids, table.ids.get_indexer(vocabulary.ids))
        for name, column in aligned.columns.items():
            while name in columns and columns[name].type != column.type:
                name += "_2"
            columns[name] = pc.coalesce(columns.get(name, column), column)
    return as_frame(pa.table(columns), len(vocabulary))


def _read_direct(source: Source, known: Known) -> Described:
    table, choices = _read(source, known.roles, known.entity)
    at = max(choices, key=lambda at: _shared(_ids(table, at), known.ids))
    described = _describe(table, at, source)
    if known.entity not in source.columns and plain(table.names[at]) not in known.plain_names:
        _refuse_a_chance_match(table.where(at), described.ids, known)
    return described


def _refuse_a_chance_match(where: str, ids: TextIndex, known: Known) -> None:
    """Two catalogues that both count their ids from 1 share many, for different things."""
    shared = _shared(ids, known.ids)
    if 0 < 2 * shared < min(len(ids), len(known.ids)) and ids.str.isdecimal().all():
        raise InputError(
            f"{where} shares only {shared:,} of its {len(ids):,} numbers with the events' "
            f"{known.entity}s, which may be chance. Give a link table with `via`, or if these are "
            f'the same ids, name the column: columns = {{ {known.entity} = "NAME" }} in reco.toml.'
        )


def _read_linked(source: Source, via: Source, known: Known) -> Described:
    links, choices = _read(via, {**known.roles, "key": ()}, known.entity)
    own = max(choices, key=lambda at: _shared(_ids(links, at), known.ids))
    others = [at for at, name in enumerate(links.names) if at != own and name]
    stated = find_columns(links.name, links.names, {**known.roles, "key": ()}, via.columns)
    keys = {at: _ids(links, at) for at in ([stated["key"]] if "key" in stated else others)}

    roles: Roles = {
        known.entity: ({plain(links.names[at]) for at in keys}, *known.roles[known.entity])
    }
    table, choices = _read(source, roles, known.entity)
    matches = sorted(
        (_shared(_ids(table, at), keys[key]), key, at) for at in choices for key in keys
    )
    rivals = [count for count, key, _ in matches if key != matches[-1][1]]
    if not matches or 2 * max(rivals, default=0) >= matches[-1][0]:
        raise InputError(
            f"No single column of {links.name} matches the ids of {table.name}. "
            'Name it: via = { source = "...", columns = { key = "NAME" } }.'
        )
    _, key, at = matches[-1]
    described, ids = _describe(table, at, source), _ids(links, own)
    rows = described.ids.get_indexer(keys[key])
    linked = np.flatnonzero((rows >= 0) & (ids != ""))
    linked = linked[~ids[linked].duplicated(keep="last")]
    return described.take(ids[linked], rows[linked])


def _read(source: Source, roles: Roles, entity: Entity) -> tuple[Table, list[int]]:
    """The table, and the columns that could hold its ids."""
    table = read_table(Wanted(source, roles, (entity,), _MOVIELENS[entity]))
    if entity in source.columns:
        return table, [find_columns(table.name, table.names, roles, source.columns)[entity]]
    choices = candidates(table.names, entity, roles)
    choices = [at for at in choices if not pa.types.is_nested(table.cells.field(at).type)]
    if not choices:
        raise InputError(
            f"{table.name} has no {entity} column that reco knows. Its columns are: "
            f"{table.listed_names}. Name it with `columns`, or give all their names "
            "with `header`, in reco.toml."
        )
    return table, choices


def _ids(table: Table, at: int) -> TextIndex:
    return parse_ids(table.cells.column(at), table.where(at)).by_row


def _shared(first: TextIndex, second: TextIndex) -> int:
    distinct = first.unique()
    return int((distinct.isin(second.unique()) & (distinct != "")).sum())


def _describe(table: Table, id_column: int, source: Source) -> Described:
    ids = _ids(table, id_column)
    header = table.names[id_column].strip()
    # Joined exports repeat their header, but a column without one is named by its position.
    rows = np.flatnonzero((ids != "") & ((ids != header) | header.isdecimal()))
    rows = rows[:-1] if len(rows) and is_total(ids[rows[-1]]) else rows
    columns: dict[str, pa.Array] = {}
    for at, name in enumerate(map(tidy, table.names)):
        if at != id_column and name:
            cells = table.cells.column(at).take(rows)
            parsed = parse_attribute(name, cells, table.where(at), source)
            while set(parsed) & set(columns) - {"director"}:
                parsed = {f"{key}_2": column for key, column in parsed.items()}
            columns = {**columns, **parsed}
    columns = {name: cells for name, cells in columns.items() if cells.null_count < len(cells)}
    left_out = [f"line {row.line} has {row.reason}" for row in table.malformed]
    unnamed = table.places(np.flatnonzero(ids == ""))["line"]
    left_out += [f"line {line} has no id" for line in unnamed]
    notes = [f"{table.name}: rows left out: {len(left_out):,} ({left_out[0]})."] if left_out else []
    if len(left_out) > len(rows):
        raise InputError(f"{table.name}: most rows are unusable; {left_out[0]}.")
    return _one_row_each(table.name, Described(ids[rows], columns, notes))


def _one_row_each(name: str, table: Described) -> Described:
    """A tag table's rows are gathered into lists. Otherwise the last row of an id counts."""
    codes, _ = pd.factorize(table.ids)
    last = np.flatnonzero(~table.ids.duplicated(keep="last"))
    last = last[np.argsort(codes[last])]
    single = table.take(table.ids[last], last)
    tags = {key: cells for key, cells in table.columns.items() if _are_tags(key, table, codes)}
    if tags:
        names = list(single.columns)
        about_the_tagging = candidates(names, "user", EVENT_ROLES)
        about_the_tagging += candidates(names, "timestamp", EVENT_ROLES)
        kept = {n: single.columns[n] for at, n in enumerate(names) if at not in about_the_tagging}
        return replace(single, columns=kept | {key: _gathered(tags[key], codes) for key in tags})
    if repeated := len(codes) - len(last):
        note = f"{name}: rows that repeat an id: {repeated:,}. The last of each counts."
        return replace(single, notes=[*table.notes, note])
    return single


def _are_tags(name: str, table: Described, codes: Ints) -> bool:
    cells = table.columns[name]
    alone = len(table.columns) == 1 and plain(name) not in TITLES and cells.type == "large_string"
    if pa.types.is_nested(cells.type) or not (plain(name) in _TAGS or alone):
        return False
    pairs = pd.DataFrame({"id": codes, "tag": cells.to_pandas()}).dropna().drop_duplicates()
    return name == "tag" or bool(pairs["id"].duplicated().any())


def _gathered(cells: pa.Array, codes: Ints) -> pa.Array:
    pairs = pa.table({"id": codes, "tag": cells.cast(pa.string())}).drop_null()
    pairs = pairs.sort_by([("id", "ascending"), ("tag", "ascending")])
    lengths = np.bincount(pairs["id"].to_numpy(), minlength=codes.max() + 1)
    offsets, tags = starts_of(lengths).astype(np.int32), pairs["tag"].combine_chunks()
    return pa.ListArray.from_arrays(offsets, tags, mask=pa.array(lengths == 0))
