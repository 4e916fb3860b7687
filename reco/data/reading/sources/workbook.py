"""Excel and OpenDocument workbooks, through calamine."""

import re
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from reco.data.reading.limits import check_expansion
from reco.data.reading.sources.header import MOST_TITLE_ROWS, Wanted
from reco.data.reading.sources.table import Table, to_arrow
from reco.data.vocabulary import id_text
from reco.errors import InputError

_MOST_CELLS = 100_000_000
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(name: str, content: bytes, wanted: Wanted) -> Table:
    try:
        _check_size(name, content)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        merges = not name.lower().endswith(".ods")  # calamine cannot tell them there.

        @cache
        def filled_rows(sheet: str) -> dict[int, list[Any]]:
            cells = book.get_sheet_by_name(sheet, load_merged_cells=merges)
            rows = cells.to_python(skip_empty_area=False)
            for (top, left), (bottom, _) in cells.merged_cell_ranges if merges else []:
                for row in rows[top + 1 : bottom + 1]:  # A merged cell holds for all its rows.
                    row[left : left + 1] = rows[top][left : left + 1]
            return {n: row for n, row in enumerate(rows, 1) if any(map(id_text, row))}

        def head(sheet: str) -> list[list[str]]:
            rows = list(filled_rows(sheet).values())[: 2 * MOST_TITLE_ROWS]
            return [[id_text(cell) for cell in row] for row in rows]

        stated = (wanted.settings.sheet or "").casefold()
        names = [sheet for sheet in book.sheet_names if sheet.casefold() == stated]
        names = [sheet for sheet in names or book.sheet_names if filled_rows(sheet)]
        sheet = wanted.choose("sheet", names, lambda sheet: any(map(wanted.is_header, head(sheet))))
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None

    first_rows = head(sheet)
    header, above = wanted.header_in(first_rows, len(first_rows[0]))
    header += [""] * (len(first_rows[0]) - len(header))
    lines, rows = list(filled_rows(sheet))[above:], list(filled_rows(sheet).values())[above:]
    columns = [
        to_arrow([None if row[at] == "" else row[at] for row in rows])
        for at in range(len(first_rows[0]))
    ]
    return Table.of(name, pa.table(columns, names=header[: len(columns)]), lambda: np.array(lines))


def _check_size(name: str, content: bytes) -> None:
    """calamine lays a sheet out in full, so one stray far cell could take all memory."""
    if not is_zipfile(BytesIO(content)):
        return
    archive = ZipFile(BytesIO(content))
    check_expansion(name, len(content), sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        if "worksheets/" in part and (extent := _EXTENT.search(archive.open(part).read(4096))):
            columns = sum(26**n * (letter - 64) for n, letter in enumerate(reversed(extent[1])))
            if columns * int(extent[2]) > _MOST_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches to cell {(extent[1] + extent[2]).decode()}, "
                    f"and the limit is {_MOST_CELLS:,} cells. Delete its stray rows and columns."
                )
