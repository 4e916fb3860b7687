import csv

import pandas as pd
from rich.console import Console

from reco.report.sheets import write_sheet
from reco.report.text import text


def test_formulas_are_disarmed_and_numbers_are_not(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", " =1", "-5", "plain", None]
    write_sheet(pd.DataFrame({"n": 1, "cell": cells}), tmp_path / "sheet.csv")
    with (tmp_path / "sheet.csv").open(newline="") as file:
        written = [row["cell"] for row in csv.DictReader(file)]
    assert written == ["'=1+1", "'@SUM(A1)", "'-2+3", "' =1", "-5", "plain", ""]


def test_markup_and_terminal_codes_do_nothing():
    console = Console(record=True)
    console.print(text("[bold]<script>\x1b[2J:smile:"))
    assert console.export_text(clear=False) == "[bold]<script> [2J:smile:\n"
    assert "<script>" not in console.export_html()
