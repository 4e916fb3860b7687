"""Tables that people open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from reco.files import write_text


def write_sheet(frame: pd.DataFrame, path: Path) -> None:
    write_text(path, sheet_text(frame))


def sheet_text(frame: pd.DataFrame, header: bool = True) -> str:
    """As CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def as_text(column: pd.Series) -> pd.Series:
        cells = column.astype("str").where(column.notna(), "")
        formula = cells.str.match(r"\s*[=+\-@]|[\t\r]") & ~cells.str.fullmatch(r"[+-]?[\d.]+")
        return cells.mask(formula, "'" + cells)

    texts = {
        name: cells if cells.dtype.kind in "if" else as_text(cells) for name, cells in frame.items()
    }
    return pd.DataFrame(texts).to_csv(index=False, header=header, lineterminator="\r\n")
