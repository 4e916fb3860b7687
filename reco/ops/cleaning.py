"""Bounding the disk that a project takes. Events are never deleted."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from reco.data.timing import DAY
from reco.experiments.plan import Plan
from reco.feedback.store import EventStore, now
from reco.ops.feedback import existing_store
from reco.ops.lease import forget_abandoned
from reco.ops.registry import Registry
from reco.ops.run import Run
from reco.ops.settings import Settings


def clean(registry: Registry, settings: Settings) -> dict[str, int]:
    """How many of each kind were removed. No run may be under way in the project's folder."""
    project, keep = registry.project, settings.keep
    store = existing_store(project, settings)
    retired = _retire_versions(registry, store, keep.versions)

    runs = list(Run.latest_first(project))
    # `reco ab simulate` and `reco report` need the last whole run, and a later one may resume.
    whole = next((run for run in runs if Run.evidence.is_in(run) and Run.summary.is_in(run)), None)
    needed = [run for run in (*runs[:1], whole) if run and Run.validation.is_in(run)]
    fingerprints = {key for run in needed for key in (run.fingerprint, run.validation.exported)}
    stale = [
        folder
        for name in ("data", "cache")
        for folder in (project.state / name).glob("*")
        if folder.name.partition("-")[0] not in fingerprints
    ]
    with project.lock("download"):
        copies = _remove((project.state / "models").glob("*"))
    test = _running_test(registry, store)
    since = now() - int(keep.list_days * DAY)
    return {
        "versions": retired,
        "runs": _remove(run.folder for run in runs[keep.runs :] if run != whole),
        "copies": copies + _remove([*stale, *project.state.glob("tmp*")]),
        "lists": store.forget_lists(since, test.id if test else None) if store else 0,
    }


def _retire_versions(registry: Registry, store: EventStore | None, kept: int) -> int:
    def retire(number: str) -> bool:
        # So that it gets no alias meanwhile. One turn for all could outlast the lock.
        with registry.lock():
            test = _running_test(registry, store)
            if number in (*registry.aliases().values(), *(test.versions if test else ())):
                return False
            registry.tag(number, "retired", "true")
            return True

    ours = [version for version in registry.versions() if "model" in version.tags]
    earlier = [version for version in ours if "retired" in version.tags]
    fresh = [old for old in ours[:-kept] if "retired" not in old.tags and retire(old.number)]
    for version in earlier + fresh:  # An earlier clean-up may have been cut short.
        registry.delete_files(version)
    forget_abandoned(registry.client, registry.name)
    return len(fresh)


def _running_test(registry: Registry, store: EventStore | None) -> Plan | None:
    return store.running_tests().get(registry.name) if store else None


def _remove(folders: Iterable[Path]) -> int:
    chosen = list(folders)
    for folder in chosen:
        shutil.rmtree(folder, ignore_errors=True)
    return len(chosen)
