"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq

from reco.data.reading.limits import check_columns, check_expansion
from reco.data.reading.sources.table import Table
from reco.errors import InputError

PARQUET_SUFFIXES = (".parquet", ".pq")


def read_parquet(name: str, content: bytes) -> Table:
    try:
        # Spark's 96-bit timestamps would overflow nanoseconds on a stray year 9999.
        file = pq.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")
        about = file.metadata
        check_columns(name, about.num_columns)
        pages = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        check_expansion(name, len(content), max(pages, 4 * about.num_rows * about.num_columns))
        return Table.of(name, file.read())
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{name} is no Parquet file, or is cut short: {error}") from None
