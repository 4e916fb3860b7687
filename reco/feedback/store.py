"""What is written to the store and read from it. Whatever returns has been committed."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from sqlalchemy import Connection, Select, bindparam, delete, select, update

from reco.data.feedback import user_digest
from reco.data.item_changes import ItemChange
from reco.data.reading.location import Location
from reco.errors import InputError
from reco.experiments.plan import Plan
from reco.feedback import tables
from reco.feedback.database import insert, open_database

MOST_FRESH_EVENTS = 5000

_events, _changes, _erasures = tables.events.c, tables.item_changes.c, tables.erasures.c
_DEEDS = _events.item_id, _events.event, _events.rating, _events.quantity, _events.time
_FRESH = (
    select(tables.revision.c.number, *_DEEDS)
    .select_from(tables.revision)
    .outerjoin(
        tables.events,
        (_events.user_id == bindparam("user")) & (_events.received >= bindparam("since")),
    )
    .order_by(_events.received.desc())
    .limit(MOST_FRESH_EVENTS)
)
_ROWS_AT_ONCE = 100_000


def now() -> int:
    return time.time_ns() // 1000


class Posted(NamedTuple):
    change: ItemChange
    was: Any
    """The item table's value then."""
    time: int


@dataclass(frozen=True)
class News:
    """What has changed up to a revision."""

    revision: int
    changes: list[Posted]
    erased: frozenset[str]
    tests: dict[str, Plan]
    """The running ones, by registered model."""


class EventStore:
    def __init__(self, location: Location) -> None:
        self.location, self.engine = location, open_database(location)
        # A single statement needs no transaction, which would cost two more round trips.
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    def add_events(self, rows: Sequence[dict[str, Any]]) -> tuple[int, int]:
        """How many were stored, and how many were of erased users. The rest were there already."""
        with self.engine.begin() as connection:
            erased = _erased_among(connection, (row["user_id"] for row in rows))
            # In one order, so that two batches with the same ids cannot wait for each other.
            kept = sorted(
                (row for row in rows if row["user_id"] not in erased),
                key=lambda row: row["event_id"] or "",
            )
            new = insert(connection, tables.events).on_conflict_do_nothing().returning(_events.id)
            stored = len(connection.execute(new, kept).all()) if kept else 0
        return stored, len(rows) - len(kept)

    def add_lists(self, rows: Sequence[dict[str, Any]]) -> None:
        with self.engine.begin() as connection:
            erased = _erased_among(connection, (row["user_id"] for row in rows))
            if kept := [row for row in rows if row["user_id"] not in erased]:
                connection.execute(insert(connection, tables.lists).on_conflict_do_nothing(), kept)

    def fresh(self, user: str | None, since: int) -> tuple[int, list[Sequence[Any]]]:
        """The revision, and a user's item, event, rating, quantity and time that came in since."""
        with self._reader.connect() as connection:
            rows = connection.execute(_FRESH, {"user": user, "since": since}).all()
        return rows[0][0], [row[1:] for row in reversed(rows) if row[1] is not None]

    def fresh_of_all(self, since: int) -> Sequence[Sequence[Any]]:
        """As `fresh`, with each event's user and time of arrival before it."""
        with self._reader.connect() as connection:
            query = select(_events.user_id, _events.received, *_DEEDS).where(
                _events.received >= since
            )
            return connection.execute(query.order_by(_events.received)).all()

    def events(self, until: int = 2**62) -> pd.DataFrame:
        """Those that came in before this time."""
        query = select(_events.user_id, *_DEEDS).where(_events.received < until)
        return self.frame(query.order_by(_events.received)).rename(
            columns={"user_id": "user", "item_id": "item"}
        )

    def frame(self, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
        kinds = {str: "str", float: "float64", int: "int64"}
        types = {one.name: kinds[one.type.python_type] for one in query.selected_columns}
        with self.engine.connect() as connection:
            result = connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE})
            blocks = [
                pd.DataFrame(rows, columns=list(types)).astype(types)
                for rows in result.partitions()
            ]
        return pd.concat(
            [pd.DataFrame(columns=list(types)).astype(types), *blocks], ignore_index=True
        )

    def news(self, after: int = 0) -> News:
        with self._reader.connect() as connection:
            # Read first, so that a change made meanwhile is read again rather than missed.
            revision = connection.execute(select(tables.revision)).scalar_one()
            changed = select(tables.item_changes).where(_changes.revision > after)
            changes = [
                Posted(ItemChange(item, name, json.loads(value)), json.loads(was), posted)
                for item, name, value, was, posted, _ in connection.execute(
                    changed.order_by(_changes.revision, _changes.item_id)
                )
            ]
            erased = select(_erasures.user_digest).where(_erasures.revision > after)
            digests = frozenset(connection.scalars(erased))
        return News(revision, changes, digests, self.running_tests())

    def running_tests(self) -> dict[str, Plan]:
        tests = tables.experiments.c
        with self._reader.connect() as connection:
            rows = connection.execute(
                select(tests.model, tests.plan).where(tests.running.is_not(None))
            )
            return {model: Plan.model_validate_json(plan) for model, plan in rows}

    def change_items(self, posts: Sequence[Posted]) -> None:
        """A change never replaces one of a later time."""
        if not posts:
            return
        with self.engine.begin() as connection:
            revision, new = raise_revision(connection), insert(connection, tables.item_changes)
            rows = {
                (item, name): {
                    "item_id": item,
                    "attribute": name,
                    "value": json.dumps(value),
                    "was": json.dumps(was),
                    "time": posted,
                    "revision": revision,
                }
                for (item, name, value), was, posted in posts
            }
            replacing = new.on_conflict_do_update(
                index_elements=["item_id", "attribute"],
                set_={name: new.excluded[name] for name in ("value", "was", "time", "revision")},
                where=_changes.time <= new.excluded.time,
            )
            connection.execute(replacing, list(rows.values()))

    def forget_lists(self, before: int, running_test: str | None) -> int:
        lists = tables.lists.c
        old = delete(tables.lists).where(lists.time < before)
        with self.engine.begin() as connection:
            spared = (
                old.where(lists.experiment.is_distinct_from(running_test)) if running_test else old
            )
            return connection.execute(spared).rowcount

    def erase(self, user: str) -> dict[str, int]:
        """Only a digest of the id stays, by which the user is kept out from now on."""
        with self.engine.begin() as connection:
            mark = {"user_digest": user_digest(user), "revision": raise_revision(connection)}
            connection.execute(insert(connection, tables.erasures).on_conflict_do_nothing(), mark)
            counts = {
                name: connection.execute(delete(table).where(table.c.user_id == user)).rowcount
                for name, table in (("events", tables.events), ("lists", tables.lists))
            }
        if self.engine.dialect.name == "sqlite":
            with self._reader.connect() as connection:  # The log still holds the rows.
                busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            if busy:
                raise InputError(
                    "The user is erased, but while another program reads the event store, its log "
                    "file keeps their rows. Erase them again once that has ended."
                )
        return counts


def raise_revision(connection: Connection) -> int:
    """It locks the row, so revisions rise in the order of their commits."""
    number = tables.revision.c.number
    raised = update(tables.revision).values(number=number + 1).returning(number)
    return int(connection.execute(raised).scalar_one())


def _erased_among(connection: Connection, users: Iterable[str | None]) -> set[str]:
    """An erasure that comes after this waits for the transaction's end, and so misses no row."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(tables.revision).with_for_update(read=True))
    digests = {user_digest(user): user for user in set(users) if user is not None}
    found = select(_erasures.user_digest).where(_erasures.user_digest.in_(digests))
    return {digests[digest] for digest in connection.scalars(found)}
