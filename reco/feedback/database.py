"""Opening the store's database, SQLite or PostgreSQL, with its tables up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, Engine, Table, create_engine, event, inspect, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from reco.data.reading.location import Location
from reco.data.reading.sources.database import database_url, driver_error
from reco.errors import InputError

SCHEMA = "1"
"""The latest migration."""

_WAIT_SECONDS = 30
_MIGRATION_LOCK = 0x7265636F


def open_database(location: Location) -> Engine:
    with plain_errors(location):
        url = database_url(location)
        backend = url.get_backend_name()
        if backend == "sqlite" and url.database not in (None, "", ":memory:"):
            engine = create_engine(
                url, connect_args={"timeout": _WAIT_SECONDS}, hide_parameters=True
            )
            event.listen(engine, "connect", _make_durable)
            Path(url.database or "").touch(0o600)
            with FileLock(f"{url.database}.lock"):
                _migrate(engine)
        elif backend == "postgresql":
            # Or a request would wait for minutes on a server that has gone silent.
            limits = {"connect_timeout": 5, "tcp_user_timeout": 5000}
            # Servers and firewalls drop a connection that lay idle, as during a long fit.
            engine = create_engine(url, connect_args=limits, pool_recycle=60, hide_parameters=True)
            _migrate(engine)
        else:
            raise InputError(f"The event store is an SQLite file or PostgreSQL, not {location}.")
    return engine


@contextmanager
def plain_errors(location: Location) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ImportError, SQLAlchemyError, ValueError, FileNotFoundError) as error:
        raise driver_error(location, error) from None


def insert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """One that can say what happens on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _make_durable(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # The driver would commit each table by itself.
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
        found = "0"
        if inspect(connection).has_table("reco_schema"):
            found = connection.scalar(text("SELECT version_num FROM reco_schema")) or found
        if int(found) > int(SCHEMA):
            raise InputError("The event store was made by a newer reco. Upgrade reco to open it.")
        if found != SCHEMA:
            from alembic import command, config

            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "reco.feedback:migrations")
            command.upgrade(settings, SCHEMA)
