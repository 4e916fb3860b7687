"""From any source to a table of cells."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading import limits
from reco.data.reading.columns.cells import is_text
from reco.data.reading.location import Location
from reco.data.reading.roles import find_column
from reco.data.reading.settings import Source
from reco.data.reading.sources.database import is_database, read_database
from reco.data.reading.sources.delimited import read_delimited
from reco.data.reading.sources.files import File, as_utf8, files_at
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.item_lists import read_item_lists
from reco.data.reading.sources.json_lines import read_json_lines
from reco.data.reading.sources.parquet import PARQUET_SUFFIXES, read_parquet
from reco.data.reading.sources.table import Table
from reco.data.reading.sources.workbook import read_workbook
from reco.errors import InputError


def read_table(wanted: Wanted, only: Sequence[File] = ()) -> Table:
    """Of all the source's files, or `only` of some."""
    settings = wanted.settings
    origin = settings.origin
    if settings.query and (isinstance(origin, pd.DataFrame) or not is_database(origin)):
        raise InputError(f"{settings.name} is no database, so a `query` cannot choose its rows.")
    if isinstance(origin, pd.DataFrame):
        table = Table.of_frame(settings.name, origin)
    elif is_database(origin):
        table = read_database(origin, wanted)
    else:
        table = _read_files(origin, only or files_at(origin), wanted)
    _check_limits(table)
    # An ignored column keeps its place, so that positions go on meaning what the file shows.
    for column in settings.ignore:
        at = find_column(table.name, table.names, column)
        table = replace(table, cells=table.cells.set_column(at, "", pa.nulls(len(table.cells))))
    return table


def check_exists(settings: Source) -> None:
    """Tells of a missing local file at once, before anything slow is started."""
    origin = settings.origin
    if isinstance(origin, Location) and not origin.is_url:
        files_at(origin)


def _read_files(location: Location, files: Sequence[File], wanted: Wanted) -> Table:
    parts = [part for file in files if (part := _read_file(file, wanted))]
    if not parts:
        raise InputError(f"{location.name} is empty.")
    usable = [wanted.is_header(part.names) for part in parts]
    if any(usable) and not all(usable):
        raise InputError(
            f"{location.name}: {parts[usable.index(False)].name} lacks the columns of the other "
            "files. Name only the files that belong together."
        )
    return Table.stacked(location.name, parts)


def _read_file(file: File, wanted: Wanted) -> Table | None:
    """None for an empty file, as Spark writes for an empty partition."""
    suffix, content = file.read()
    if suffix in PARQUET_SUFFIXES:
        table = read_parquet(file.name, content)
    elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        table = read_workbook(file.name, content, wanted)
    else:
        content = as_utf8(file.name, content, wanted.settings.encoding)
        if not content or content.isspace():
            return None
        if suffix in (".json", ".jsonl", ".ndjson"):
            table = read_json_lines(file.name, content)
        elif getattr(wanted.settings, "layout", None) == "item_lists":
            table = read_item_lists(file.name, content, wanted)
        else:
            table = read_delimited(file.name, content, wanted)
    cells = table.cells
    for key, value in file.partitions.items():
        if key not in cells.column_names:
            cells = cells.append_column(key, pa.repeat(pa.scalar(value, pa.string()), len(cells)))
    return replace(table, cells=cells)


def _check_limits(table: Table) -> None:
    limits.check_columns(table.name, table.cells.num_columns)
    for at, column in enumerate(table.cells.columns):
        large = is_text(column) and column.nbytes > limits.CELL_BYTES
        if large and (pc.max(pc.binary_length(column)).as_py() or 0) > limits.CELL_BYTES:
            raise limits.cell_too_large(table.where(at))
