"""From a path or a DataFrame to a table."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from reco.data.reading.delimited import read_delimited
from reco.data.reading.table import Table
from reco.errors import InputError


def read_table(source: str | pd.DataFrame, is_header: Callable[[list[str]], bool]) -> Table:
    if isinstance(source, pd.DataFrame):
        return Table.of_frame("The DataFrame", source)
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {source}.")
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return Table.of(path.name, pq.read_table(path))
        with pa.input_stream(path) as stream:
            content = stream.read()
        content.decode("utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from None
    return read_delimited(path.name, content, is_header)
