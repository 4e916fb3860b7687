"""Reading a run's data and checking it."""

from pathlib import Path

from reco.data.profile import Profile
from reco.data.reading.load import read_dataset
from reco.errors import InputError
from reco.ops.run import Run
from reco.report.sheets import write_sheet
from reco.report.summary import Validation


def read_data(run: Run) -> None:
    settings = run.settings.data
    data = read_dataset(settings)
    rejected = run.folder / "rejected.csv"
    if len(data.rejected):
        write_sheet(data.rejected, rejected)
    run.keep(data)
    run.validation = Validation(
        source=Path(settings.events or "").name,
        profile=Profile.of(data),
        rejected_file=str(rejected) if len(data.rejected) else None,
    )


def check_data(run: Run) -> None:
    from reco.ops.checks import run_checks  # Slow to import, so unreadable data is told first.

    validation = run.validation
    validation.checks = run_checks(run.dataset, validation.profile)
    run.validation = validation


def require_usable(validation: Validation) -> None:
    if problems := validation.problems:
        listed = (
            [f"The rejected rows are in {validation.rejected_file}"]
            if validation.rejected_file
            else []
        )
        raise InputError("\n".join([f"{validation.source} cannot be used.", *problems, *listed]))
