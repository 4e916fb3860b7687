"""Tables that people open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from reco.files import write_text


def write_sheet(frame: pd.DataFrame, path: Path) -> None:
    """As CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def as_text(column: pd.Series) -> pd.Series:
        cells = column.astype("str").where(column.notna(), "")
        formula = cells.str.match(r"\s*[=+\-@]|[\t\r]") & ~cells.str.fullmatch(r"[+-]?[\d.]+")
        return cells.mask(formula, "'" + cells)

    write_text(path, frame.apply(as_text).to_csv(index=False, lineterminator="\r\n"))
