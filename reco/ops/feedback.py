"""A project's event store, and what runs do with it."""

import os
import shutil
from functools import cache

from reco.data.dataset import Dataset
from reco.data.feedback import described, with_feedback, without_users
from reco.data.item_changes import ADDED, AVAILABLE, ItemChange, as_json
from reco.data.reading.location import Location
from reco.feedback.store import EventStore, Posted
from reco.ops.project import Project
from reco.ops.settings import Settings


def open_store(project: Project, settings: Settings) -> EventStore:
    """The demo's is a file of its own, so that made-up clicks never reach a real model."""
    project.create()
    if settings.synthetic:
        project.demo.mkdir(exist_ok=True)
    return _open(_location(project, settings))


def existing_store(project: Project, settings: Settings) -> EventStore | None:
    location = _location(project, settings)
    exists = location.is_url or os.path.exists(location.address)  # noqa: PTH110
    return _open(location) if exists else None


def with_stored(
    data: Dataset, store: EventStore, settings: Settings, until: int
) -> tuple[Dataset, Dataset]:
    """The export without erased users, and that with what the store had received until then."""
    news = store.news()
    exported, changes = without_users(data, news.erased), [post.change for post in news.changes]
    return exported, with_feedback(exported, store.events(until=until), changes, settings.data)


def retire_changes(store: EventStore, data: Dataset, read_at: int) -> None:
    """What was posted holds until the exported item table itself changes it."""
    table, posts = data.item_attributes, store.news().changes
    added = {item: posted for (item, name, value), _, posted in posts if name == ADDED and value}
    settled = [
        Posted(ItemChange(item, ADDED, None), None, added[item]) for item in described(data, added)
    ]
    for change, was, posted in posts:
        item, name, value = change
        if name in table and name != AVAILABLE and value is not None:
            now = as_json(table[name], data.items.index(item))
            if now not in (was, None):
                overtaken = posted < read_at and now != value
                settled.append(
                    Posted(change._replace(value=None) if overtaken else change, now, posted)
                )
    store.change_items(settled)


def erase(project: Project, settings: Settings, user: str) -> dict[str, int]:
    """Earlier runs' copies of the data go too, as a later command could train on them."""
    for folder in ("data", "cache"):
        shutil.rmtree(project.state / folder, ignore_errors=True)
    for sheet in project.runs.glob("*/rejected.csv"):
        sheet.unlink()
    return open_store(project, settings).erase(user)


def _location(project: Project, settings: Settings) -> Location:
    if settings.synthetic:
        return Location(str(project.demo / "events.db"))
    return Location(os.environ.get("RECO_DATABASE_URL") or str(project.state / "events.db"))


@cache
def _open(location: Location) -> EventStore:
    return EventStore(location)
