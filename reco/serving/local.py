"""A registered version's lists without a server, just as the server would give them."""

from reco.data.reading.location import Location
from reco.feedback.store import EventStore
from reco.ops.feedback import existing_store
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.ops.targets import write_blocks
from reco.placements.catalogue import Catalogue
from reco.serving.clerk import Clerk
from reco.serving.export import all_lists


def registered_clerk(
    registry: Registry, settings: Settings, reference: str = "champion"
) -> tuple[Clerk, EventStore | None]:
    version, store = registry.version(reference), existing_store(registry.project, settings)
    clerk = Clerk(version.number, version.read_at, Catalogue.of(registry.load(version)), settings)
    return (clerk.told(store.news()) if store else clerk), store


def export_lists(
    registry: Registry, settings: Settings, out: Location, table: str, placement: str, k: int
) -> tuple[str, int]:
    """The champion's version, and the number of rows."""
    clerk, store = registered_clerk(registry, settings)
    return clerk.version, write_blocks(all_lists(clerk, store, placement, k), out, table)
