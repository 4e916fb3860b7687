"""Writing blocks of rows to CSV, Parquet or a table. Readers see the old or the new, whole."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import NullPool, create_engine, delete, inspect, table

from reco.data.reading.location import Location
from reco.data.reading.sources.database import database_url, is_database
from reco.errors import InputError
from reco.feedback.database import plain_errors
from reco.files import draft_of
from reco.report.sheets import sheet_text


def write_blocks(blocks: Iterator[pd.DataFrame], target: Location, table_name: str) -> int:
    """Gives the number of rows. It replaces only what has the same columns."""
    first = next(blocks)
    columns, blocks = list(first.columns), chain([first], blocks)
    if is_database(target):
        with plain_errors(target):
            return _to_table(blocks, columns, target, table_name)
    path = Path(target.address).expanduser()
    if target.is_url or path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{target.name} is neither a local .csv or .parquet file nor a database.")
    if path.exists() and _columns_of(path) != columns:
        raise InputError(f"{path} holds something other than lists. Choose another name.")
    draft = draft_of(path)
    try:
        draft.touch(0o600 if path.exists() else 0o666)
        rows = (
            _to_csv(blocks, draft)
            if path.suffix.lower() == ".csv"
            else _to_parquet(blocks, draft, first)
        )
        if path.exists():  # Only now, as it may be read-only.
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return rows


def _columns_of(path: Path) -> list[str]:
    with suppress(ValueError, OSError, csv.Error):
        if path.suffix.lower() == ".parquet":
            return list(pq.read_schema(path).names)
        with path.open(encoding="utf-8", newline="") as file:
            return next(csv.reader(file), [])
    return []


def _to_csv(blocks: Iterator[pd.DataFrame], path: Path) -> int:
    rows = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for n, block in enumerate(blocks):
            file.write(sheet_text(block, header=n == 0))
            rows += len(block)
    return rows


def _to_parquet(blocks: Iterator[pd.DataFrame], path: Path, first: pd.DataFrame) -> int:
    rows, schema = 0, pa.Schema.from_pandas(first, preserve_index=False)
    with pq.ParquetWriter(path, schema) as writer:
        for block in blocks:
            writer.write_table(pa.Table.from_pandas(block, schema))
            rows += len(block)
    return rows


def _to_table(
    blocks: Iterator[pd.DataFrame], columns: list[str], target: Location, name: str
) -> int:
    """In one transaction. The table itself stays, and with it its indexes and grants."""
    schema, _, name = name.rpartition(".")
    rows, engine = 0, create_engine(database_url(target), poolclass=NullPool, hide_parameters=True)
    with engine.begin() as connection:
        if connection.dialect.name == "sqlite":  # Or it locks readers out once its cache is full.
            connection.exec_driver_sql("PRAGMA cache_spill = OFF")
        if (found := inspect(connection)).has_table(name, schema or None):
            if [column["name"] for column in found.get_columns(name, schema or None)] != columns:
                raise InputError(f"The table '{name}' holds something other than lists.")
            if connection.dialect.name == "postgresql":  # Or two exports at once would both stay.
                quoted = connection.dialect.identifier_preparer.format_table(
                    table(name, schema=schema or None)
                )
                connection.exec_driver_sql(f"LOCK TABLE {quoted} IN EXCLUSIVE MODE")
            connection.execute(delete(table(name, schema=schema or None)))
        for block in blocks:
            block.to_sql(name, connection, schema=schema or None, if_exists="append", index=False)
            rows += len(block)
    return rows
