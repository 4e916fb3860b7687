"""Every user's list in a file or a table."""

from reco.errors import InputError
from reco.flows.orchestration import log, stage, step
from reco.ops.settings import Settings
from reco.serving.local import export_lists


@stage
def export(settings: Settings | None = None) -> int:
    """The champion's lists, as `[export]` says. Gives the number of rows."""
    return write_lists(settings or Settings.read())


@step("write the lists")
def write_lists(settings: Settings) -> int:
    if settings.export is None:
        raise InputError("Say where the lists go: `out` under [export] in reco.toml.")
    version, rows = export_lists(settings, settings.export)
    log.info("Wrote %s rows from version %s to %s", f"{rows:,}", version, settings.export.out.name)
    return rows
