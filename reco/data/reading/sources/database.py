"""A table or a query of a database, through SQLAlchemy. The database is only ever read."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from reco.data.reading.location import Location
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.table import Table, chained, to_arrow
from reco.errors import InputError, missing_extra

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

_SCHEMES = ("sqlite", "postgres", "postgresql", "mysql", "mariadb", "mssql", "oracle")
_SQLITE_FILES = (".db", ".sqlite", ".sqlite3")
_ROWS_AT_ONCE = 100_000


def is_database(location: Location) -> bool:
    if not location.is_url:
        return location.address.lower().endswith(_SQLITE_FILES)
    return location.address.partition("://")[0].partition("+")[0] in _SCHEMES


def read_database(location: Location, wanted: Wanted) -> Table:
    import sqlalchemy
    from sqlalchemy.exc import SQLAlchemyError

    try:
        url = database_url(location)
        if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
            raise InputError(f"There is no database file {url.database}.")  # Or one would be made.
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            if url.get_backend_name() == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            connection.execution_options(postgresql_readonly=True, no_parameters=True)
            name, result = _select(connection, location, wanted)
            names = list(result.keys())
            blocks = [
                [pa.chunked_array([to_arrow(values)]) for values in zip(*rows, strict=True)]
                for rows in result.partitions(_ROWS_AT_ONCE)
            ]
    except InputError:
        raise
    except (ImportError, SQLAlchemyError, ValueError) as error:
        raise driver_error(location, error, "read") from None
    columns = [chained(block[at] for block in blocks) for at in range(len(names))]
    return Table.of(name, pa.table(columns, names=names))


def driver_error(location: Location, error: Exception, verb: str = "used") -> InputError:
    if isinstance(error, ImportError):
        if error.name == "psycopg":
            return missing_extra(location.name, "postgres")
        return InputError(f"{location.name} needs a driver. Install {error.name}.")
    return location.error(getattr(error, "orig", None) or error, verb)


def database_url(location: Location) -> "URL":
    from sqlalchemy import URL, make_url

    address = location.address
    if not location.is_url:
        url = URL.create("sqlite", database=str(Path(address).expanduser()))
    elif address.partition("?")[0].count("@") > 1 and not address.startswith("sqlite"):
        raise InputError(f"{location.name}: write an @ in the user or the password as %40.")
    else:
        url = make_url(address)
    postgres = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if postgres else url


def _select(connection: "Connection", location: Location, wanted: Wanted) -> tuple[str, Any]:
    import sqlalchemy

    streamed = {"stream_results": True}
    table, query = wanted.settings.table, wanted.settings.query
    if query and table:
        raise InputError(f"{location.name}: give a `table` or a `query`, not both.")
    if query:
        return location.name, connection.exec_driver_sql(query, execution_options=streamed)

    inspector = sqlalchemy.inspect(connection)
    if table and "." in table and not inspector.has_table(table):
        schema, _, table = table.partition(".")
    else:
        schema = None
        table = wanted.choose(
            "table",
            inspector.get_table_names() + inspector.get_view_names(),
            lambda name: wanted.is_header([one["name"] for one in inspector.get_columns(name)]),
        )
    everything = sqlalchemy.select(sqlalchemy.text("*")).select_from(
        sqlalchemy.table(table, schema=schema)
    )
    result = connection.execute(everything, execution_options=streamed | {"no_parameters": False})
    return f"{location.name}, table {table}", result
