"""The demo's data and settings."""

from reco.data.synthetic import synthetic_shop
from reco.files import write_text
from reco.ops.project import Project
from reco.ops.settings import Settings


def demo_settings(project: Project, name: str) -> Settings:
    """Writes the synthetic shop's files. Its model is registered apart from the real one."""
    project.create()
    shop = synthetic_shop()
    events, items = project.demo / "synthetic-events.csv", project.demo / "synthetic-items.csv"
    write_text(events, shop.events.to_csv(index=False))
    write_text(items, shop.items.to_csv(index=False))
    return Settings.of(
        {"name": name, "synthetic": True, "budget": 10, "data": {"events": events, "items": items}}
    )
