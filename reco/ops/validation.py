"""Reading a run's data, and checking it in itself and against the last accepted data."""

from reco.data.profile import Profile
from reco.data.reading.load import read_dataset
from reco.data.reading.settings import DataSettings
from reco.data.snapshot import Snapshot
from reco.errors import InputError
from reco.ops.feedback import existing_store, with_stored
from reco.ops.run import Run
from reco.report.sheets import write_sheet
from reco.report.summary import Validation

ACCEPTED = "accepted_run"
"""The registry's note of the MLflow run whose data later runs are compared with."""


def read_data(run: Run, settings: DataSettings) -> None:
    """`settings` come from the caller, since the run's stored copy has lost any passwords."""
    exported = data = read_dataset(settings)
    if store := existing_store(run.project, run.settings):
        exported, data = with_stored(data, store, run.settings, run.started)
    rejected = run.folder / "rejected.csv"
    if len(data.rejected):
        write_sheet(data.rejected, rejected)
    run.keep(data)
    if exported is not data:
        run.keep(exported)
    # Of the export alone, or the server's events would hide that it has broken.
    run.snapshot = Snapshot.of(exported)
    run.validation = Validation(
        source=settings.name,
        profile=Profile.of(data),
        findings=data.findings,
        exported=exported.fingerprint,
        rejected_file=str(rejected) if len(data.rejected) else None,
    )


def check_data(run: Run, accept_changes: bool = False) -> None:
    from reco.ops.checks import run_checks  # Slow to import, so unreadable data is told first.

    validation = run.validation
    snapshots = run.snapshot, _last_accepted(run)
    checks = run_checks(run.dataset, run.exported, validation.profile, *snapshots, run.settings)
    for check in checks:
        check.waived = accept_changes and check.waivable
    validation.checks = checks
    run.validation = validation


def require_usable(validation: Validation) -> None:
    if not validation.problems:
        return
    lines = [f"{validation.source} cannot be used.", *validation.problems]
    if validation.rejected_file:
        lines.append(f"The rejected rows are in {validation.rejected_file}")
    if all(check.passed or check.waivable for check in validation.checks):
        lines.append("If that is as it should be, run once with `reco run --accept-changes`.")
    raise InputError("\n".join(lines))


def _last_accepted(run: Run) -> Snapshot | None:
    if run.settings.synthetic or not run.project.has_registry:
        return None
    from reco.ops.tracking import Tracker

    run_id = run.registry.note(ACCEPTED)
    return Tracker(run).attached(run_id, "snapshot.json", Snapshot) if run_id else None
