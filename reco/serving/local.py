"""A registered version's lists without a server, just as the server would give them."""

from reco.data.dataset import Dataset
from reco.feedback.store import EventStore
from reco.models import Popular
from reco.ops.feedback import existing_store
from reco.ops.project import Project
from reco.ops.settings import Export, Settings
from reco.ops.version import Version, champion_at_hand
from reco.placements.catalogue import Catalogue
from reco.recommender.recommender import Recommender
from reco.serving.clerk import Clerk


def registered_clerk(
    settings: Settings, reference: str = "champion"
) -> tuple[Clerk, EventStore | None]:
    project = Project()
    at_hand = reference == "champion" and champion_at_hand(project, settings.registered_name)
    version, model = at_hand or _fetched(project, settings.registered_name, reference)
    clerk = Clerk(version.number, version.read_at, Catalogue.of(model), settings)
    store = existing_store(project, settings)
    return (clerk.told(store.news()) if store else clerk), store


def export_lists(settings: Settings, to: Export) -> tuple[str, int]:
    """The champion's version, and the number of rows."""
    from reco.ops.targets import write_blocks
    from reco.serving.export import all_lists

    clerk, store = registered_clerk(settings)
    return clerk.version, write_blocks(
        all_lists(clerk, store, to.placement, to.k), to.out, to.table
    )


def placement_faults(settings: Settings, data: Dataset) -> dict[str, str]:
    """Their rules depend on the item table, and not on the model."""
    catalogue = Catalogue.of(Recommender.fit(Popular(), data))
    return Clerk("", 0, catalogue, settings).broken_placements()


def _fetched(project: Project, name: str, reference: str) -> tuple[Version, Recommender]:
    from reco.ops.registry import Registry

    registry = Registry(project, name)
    version = registry.version(reference)
    return version, registry.load(version)
