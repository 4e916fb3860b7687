"""A worker's part in following the champion: load and warm what was published, and then swap."""

import gc
import logging
import time

from reco.serving.published import Published, Stockroom
from reco.serving.service import Service

log = logging.getLogger("reco")

_RETRY_SECONDS = 5


class Loader:
    def __init__(self, stockroom: Stockroom, service: Service) -> None:
        self._stockroom, self._service = stockroom, service
        self._loaded, self._retry_at = Published(), 0.0
        self._broken: dict[str, dict[str, str]] = {}

    def catch_up(self) -> None:
        published, service = self._stockroom.read(), self._service
        if published == self._loaded or time.monotonic() < self._retry_at:
            return
        service.problem, clerks = published.problem, {}
        for version, copy in published.copies.items():
            try:
                if self._loaded.copies.get(version) == copy:
                    clerks[version] = service.clerks[version]
                else:
                    clerk = self._stockroom.clerk(copy, service.store)
                    self._broken[version] = clerk.broken_placements()
                    clerks[version] = clerk
            except Exception as error:
                service.problem = f"Version {version} does not load: {error}"
                log.warning(service.problem)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
        service.metrics.behind.set(service.problem is not None)
        if (champion := published.aliases.get("champion")) not in clerks:
            return
        for name, fault in self._broken[champion].items():
            service.problem = service.problem or f"The placement '{name}' cannot be served: {fault}"
        if champion != service.aliases.get("champion"):
            log.info("Serving version %s", champion)
        service.swap({a: v for a, v in published.aliases.items() if v in clerks}, clerks)
        service.metrics.version.set(int(champion))
        copies = {version: published.copies[version] for version in clerks}
        self._loaded = published.model_copy(update={"copies": copies})
        # A full collection walks every object of every library, while requests wait.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
