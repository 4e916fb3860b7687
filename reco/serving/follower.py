"""Following the registry's aliases. It runs in a process of its own, so no request waits for it."""

import logging
import time
from contextlib import suppress

from reco.data.reading.location import scrubbed
from reco.errors import NO_CHAMPION, InputError
from reco.evaluation.health import scoring_faults
from reco.ops.feedback import open_store
from reco.ops.project import Project
from reco.ops.registry import Alias, Registry
from reco.ops.settings import Settings
from reco.ops.version import Version
from reco.serving.published import Copy, Published, Stockroom

log = logging.getLogger("reco")

_RETRY_SECONDS = 30
_SERVED: tuple[Alias, ...] = ("champion", "challenger")


class Follower:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project, self._settings = project, settings
        self._stockroom, self._store = Stockroom(project, settings), open_store(project, settings)
        self._broken: dict[str, set[str]] = {}
        """Per sound copy's folder, the placements that it cannot serve."""
        self._refused: dict[str, tuple[float, str]] = {}

    def follow(self) -> None:
        """Whatever fails, what was published stays."""
        with self._project.lock("follow"):
            before = self._stockroom.read()
            try:
                after = self._wanted(before)
            except Exception as error:
                problem = f"The registry cannot be reached: {scrubbed(str(error))[:300]}"
                after = before.model_copy(update={"problem": problem})
            if after != before:
                self._stockroom.publish(after)
                if after.problem and after.problem != before.problem:
                    log.warning(after.problem)

    def _wanted(self, before: Published) -> Published:
        registry = Registry(self._project, self._settings.registered_name)
        after = Published()
        former = before.copies.get(before.aliases.get("champion", ""))
        for alias in _SERVED:
            if (number := registry.alias(alias)) is not None:
                try:
                    after.copies[number] = self._copy(registry, registry.version(number), former)
                    after.aliases[alias] = number
                except InputError as error:
                    if alias == "champion":
                        after.problem = f"Version {number} is not served: {error}"
        test = self._store.running_tests().get(registry.name)
        for number in test.versions if test else ():
            try:
                after.copies[number] = self._copy(registry, registry.version(number), former)
            except InputError as error:
                after.problem = (
                    after.problem or f"The live test waits for version {number}: {error}"
                )
        if "champion" not in after.aliases:
            after.problem = after.problem or NO_CHAMPION
            if former:
                after.aliases["champion"], after.copies[former.version] = former.version, former
        return after

    def _copy(self, registry: Registry, version: Version, former: Copy | None) -> Copy:
        folder = f"{version.number}-{version.run_id}"
        copy = Copy(version=version.number, folder=folder, read_at=version.read_at)
        until, reason = self._refused.get(folder, (0.0, ""))
        if time.monotonic() < until:
            raise InputError(reason)
        try:
            try:
                broken = self._checked(copy)
            except InputError:  # It is absent, or has been damaged.
                registry.load(version, fresh=True).save(self._stockroom.folder / folder)
                broken = self._checked(copy)
            with suppress(InputError):
                broken = broken - self._checked(former) if former else set()
            if broken and former and former.folder in self._broken:
                raise InputError(f"it cannot serve the placement '{min(broken)}'.")
        except Exception as error:
            self._broken.pop(folder, None)
            self._refused[folder] = time.monotonic() + _RETRY_SECONDS, scrubbed(str(error))[:500]
            raise InputError(self._refused[folder][1]) from None
        return copy

    def _checked(self, copy: Copy) -> set[str]:
        if copy.folder not in self._broken or not (self._stockroom.folder / copy.folder).is_dir():
            clerk = self._stockroom.clerk(copy, self._store)
            if faults := scoring_faults(clerk.model):
                raise InputError(f"{faults[0]}.")
            broken = clerk.broken_placements()
            for name, fault in broken.items():
                log.warning(
                    "Version %s cannot serve the placement '%s': %s", copy.version, name, fault
                )
            self._broken[copy.folder] = set(broken)
        return self._broken[copy.folder]
