"""Exported data together with what the server was told: its events, new items and erasures."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints, as_sparse, pair_keys, sparse
from reco.data.dataset import Dataset
from reco.data.item_changes import ADDED, ItemChange, with_changes
from reco.data.ratings import RatingScale
from reco.data.reading.event_types import settled_after, weight_of
from reco.data.reading.events import off_the_scale
from reco.data.reading.load import stated_scale
from reco.data.reading.settings import DataSettings
from reco.data.timing import DAY
from reco.data.vocabulary import Vocabulary, as_ids
from reco.kernels.events import pair_off

_SAME_MOMENT = 120_000_000
"""Microseconds by which two records of one event may differ."""
_CELL_ENDS = re.compile(r"""[\t,;|"'{}\[\]]|::""")


def user_digest(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()


def unit_weight(event: str | None, weights: Mapping[str, float]) -> float:
    """As in a file, an event of no type or of an unknown one counts 1."""
    weight = weight_of(event, weights) if isinstance(event, str) else None
    return 1.0 if weight is None else weight


def unreadable_ratings(units: Floats, ratings: Floats, scale: RatingScale | None) -> Bools:
    """Without a scale, nothing tells a low rating from a high one, so its item is only seen."""
    return np.asarray(~np.isnan(ratings) & (units == 1) & (scale is None))


def without_users(data: Dataset, digests: Collection[str]) -> Dataset:
    if not digests:
        return data
    rejected = data.rejected
    if "user" in rejected:
        rejected = rejected.loc[[user_digest(str(u)) not in digests for u in rejected["user"]]]
    if "text" in rejected:
        rejected = rejected.loc[[not _mentions(t, digests) for t in rejected["text"].fillna("")]]
    kept = np.array([user_digest(user) not in digests for user in data.users.ids], np.bool_)
    if not kept.all():
        users = Vocabulary.of(data.users.ids[kept])
        data = _rebuilt(data.where(kept[data.events.rows]), users, data.items, {})
    return replace(data, rejected=rejected)


def _mentions(line: str, digests: Collection[str]) -> bool:
    """In a line that could not be split into its columns, any cell or word may be the user."""
    cells = [cell.strip(": \r") for cell in _CELL_ENDS.split(line)]
    ids = {*cells, *(word for cell in cells for word in cell.split())}
    return any(user_digest(id) in digests for id in ids | {id.removesuffix(".0") for id in ids})


def with_feedback(
    data: Dataset, stored: pd.DataFrame, changes: Sequence[ItemChange], settings: DataSettings
) -> Dataset:
    """`stored` has `user`, `item`, `event`, `rating`, `quantity` and `time`.

    Its events join unless the export holds them too, and so do the items that were added.
    """
    unlisted = {item for item, name, value in changes if name == ADDED and value}
    unlisted -= described(data, unlisted)
    changes = [change for change in changes if change.item in unlisted]
    types, names = pd.factorize(stored["event"])
    units = np.array([*(unit_weight(name, settings.weights) for name in names), 1.0])[types]
    ratings = stored["rating"].to_numpy(np.float32)
    scale = data.scale
    if settings.scale or not len(data):  # Or a few ratings would set the scale for all events.
        scale = scale or stated_scale(ratings, settings)
    off_scale = off_the_scale(ratings, (scale.low, scale.high) if scale else (-np.inf, np.inf))
    usable = (units != 0) & ~off_scale
    if not usable.any() and not changes:
        return data

    stored, units = stored[usable], units[usable]
    added = as_ids([change.item for change in changes])
    users = Vocabulary.of(data.users.ids.append(as_ids(stored["user"])))
    items = Vocabulary.of(data.items.ids.append([as_ids(stored["item"]), added]))
    rows, columns = users.find(as_ids(stored["user"])), items.find(as_ids(stored["item"]))
    unreadable = unreadable_ratings(units, ratings[usable], scale)
    weights = units * stored["quantity"].fillna(1).to_numpy() * ~unreadable
    # Of two ratings with one timestamp, the one that came in later counts.
    turns = stored[stored["rating"].notna()].groupby(["user", "item", "time"]).cumcount()
    times = stored["time"].to_numpy() + turns.reindex(stored.index, fill_value=0).to_numpy()
    events: dict[str, Any] = {
        "users": rows,
        "items": columns,
        "weights": weights,
        "ratings": ratings[usable] if scale else np.full(len(rows), np.nan, np.float32),
        "times": times,
    }
    exported = _columns(data, users, items)
    new = ~_exported(data, exported, events)
    events = {name: column[new] for name, column in events.items()}
    in_order = itemgetter("users", "items", "times", "weights")
    events["weights"] = settled_after(in_order(exported), in_order(events), units[new])
    data = replace(data, scale=scale, timed=data.timed or not len(data))
    data = _rebuilt(data, users, items, events)
    table = data.item_attributes
    note = f"The event store adds {new.sum():,} events; {(~new).sum():,} more are in the export."
    if unreadable.any():
        note += f" {unreadable.sum():,} ratings count only as seen until `scale` is set."
    if off := int(off_scale.sum()):
        note += f" Left out for a rating off the scale: {off:,}."
    return replace(
        data,
        item_attributes=with_changes(table, items.find(added), changes, table),
        findings=data.findings.model_copy(update={"notes": [*data.findings.notes, note]}),
    )


def described(data: Dataset, items: Collection[str]) -> set[str]:
    """Those that the item table has a row for, or without a table, those that the data knows."""
    table = data.item_attributes
    rows = np.append(table.notna().any(axis=1) | (not len(table.columns)), False)
    return {item for item in items if rows[data.items.index(item)]}


def _exported(data: Dataset, theirs: dict[str, Any], ours: dict[str, Any]) -> Bools:
    """The stored events that have a twin in the export. No two share a twin."""
    pairs = [pair_keys(side["users"], side["items"]) for side in (theirs, ours)]
    near = pd.Series(pairs[0]).isin(pairs[1]).to_numpy()
    theirs, slack = {name: column[near] for name, column in theirs.items()}, _SAME_MOMENT
    if not data.timed:
        slack = 2**62
    elif not (data.events.times % int(DAY)).any():  # Dates only, in any time zone.
        theirs["times"], slack = theirs["times"] + int(DAY) // 2, int(DAY)
    roles = {role for source in data.findings.sources for role in source.roles}
    by_kind_alone = not data.findings.event_types or "weight" in roles
    paired = [np.zeros(len(side["users"]), np.bool_) for side in (theirs, ours)]
    # Equal weights first. An export without types, or with quantities, may weigh otherwise.
    for kind in (np.asarray, np.sign)[: 1 + by_kind_alone]:
        sides: list[Any] = []
        for side, taken in zip((theirs, ours), paired, strict=True):
            what = pd.DataFrame(
                {
                    "pair": pair_keys(side["users"], side["items"]),
                    "kind": kind(side["weights"].astype(np.float32)),
                    "rating": np.nan_to_num(side["ratings"], nan=np.inf),
                }
            )
            keys = pd.util.hash_pandas_object(what, index=False).to_numpy()
            sides.append((np.lexsort((side["times"], keys)), keys, np.array(side["times"]), taken))
        pair_off(sides[0], sides[1], slack)
    return paired[1]


def _columns(data: Dataset, users: Vocabulary, items: Vocabulary) -> dict[str, Any]:
    events = data.events
    return {
        "users": users.find(data.users.ids)[events.rows],
        "items": items.find(data.items.ids)[events.items],
        "weights": events.weights,
        "ratings": events.ratings,
        "times": events.times,
    }


def _rebuilt(data: Dataset, users: Vocabulary, items: Vocabulary, more: dict[str, Any]) -> Dataset:
    """In other vocabularies, and with more events."""
    columns = {
        name: np.concatenate([column, more.get(name, column[:0])])
        for name, column in _columns(data, users, items).items()
    }
    count = len(columns["users"])
    built = Dataset.build(
        users,
        items,
        columns["users"],
        columns["items"],
        weights=columns["weights"],
        ratings=columns["ratings"],
        times=columns["times"] if data.timed else None,
        baskets=None if data.baskets is None else np.pad(data.baskets, (0, count - len(data))),
        context=data.context.reindex(pd.RangeIndex(count)),
        scale=data.scale,
    )
    former_users, friends = data.users.find(users.ids), data.friends
    if friends is not None:
        starts = np.pad(friends.indptr, (0, 1), "edge")  # Index -1 is now a user without friends.
        friends = sparse(starts, friends.indices, friends.data, len(data.users) + 1)
        friends = as_sparse(friends[former_users][:, former_users].sorted_indices())
    return replace(
        built,
        item_attributes=_rows(data.item_attributes, data.items.find(items.ids)),
        user_attributes=_rows(data.user_attributes, former_users),
        friends=friends,
        repeats=data.repeats,
        rejected=data.rejected,
        findings=data.findings,
    )


def _rows(table: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return table.reindex(rows).reset_index(drop=True)
