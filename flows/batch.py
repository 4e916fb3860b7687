"""Every user's list in a file or a table."""

from reco.data.reading.location import Location
from reco.flows.orchestration import log, stage, step
from reco.ops.settings import Settings
from reco.recommender.recommender import list_length
from reco.serving.local import export_lists


@stage
def export(
    out: Location, placement: str = "default", k: int = 10, table: str = "recommendations"
) -> int:
    """The champion's lists, to a .csv or .parquet file or a database. Gives the number of rows."""
    return write_lists(out, placement, k, table)


@step("write the lists")
def write_lists(out: Location, placement: str, k: int, table: str) -> int:
    version, rows = export_lists(Settings.read(), out, table, placement, list_length(k))
    log.info("Wrote %s rows from version %s to %s", f"{rows:,}", version, out.name)
    return rows
