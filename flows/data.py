"""The first two stages: validate, and build matrices."""

from pathlib import Path

from reco.data.profile import SplitProfile
from reco.data.reading.settings import DataSettings
from reco.flows.orchestration import log, publish, stage, step
from reco.ops import validation
from reco.ops.project import Project
from reco.ops.run import Run
from reco.ops.settings import Settings
from reco.ops.tracking import Tracker
from reco.report.data_views import checks_view


@stage
def validate(settings: Settings | None = None, accept_changes: bool = False) -> Path:
    """Reads and checks the data, by default as `reco.toml` says. Gives the new run's folder.

    A suspicious change since the last accepted data stops it, unless changes are accepted.
    """
    settings = settings or Settings.read()
    run = Run.start(Project(), settings)
    read_data(run.folder, settings.data)
    check_data(run.folder, accept_changes)
    return run.folder


@stage
def build_matrices(run: Path) -> Path:
    """Splits the coded events in three, and stores the parts by content."""
    split_data(run)
    return run


@step("read the data")
def read_data(folder: Path, settings: DataSettings) -> None:
    log.info("Reading the data")
    validation.read_data(Run(folder), settings)


@step("check the data")
def check_data(folder: Path, accept_changes: bool) -> None:
    log.info("Checking the data")
    run = Run(folder)
    validation.check_data(run, accept_changes)
    if run.validation.problems:
        publish("validation", "Why the data was refused", checks_view(run.validation))
        tracker = Tracker(run)
        tracker.close(tracker.open(), failed=True)
    validation.require_usable(run.validation)


@step("split the data")
def split_data(folder: Path) -> None:
    log.info("Building matrices")
    run = Run(folder)
    validation.require_usable(run.validation)
    run.split_profile = SplitProfile.of(run.split)
