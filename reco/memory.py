"""How much memory a fit may take."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def spare_bytes() -> int:
    """The machine's, or its container's, less what this process holds apart from mapped files.

    Other processes do not count, so that a busy moment does not decide which model is served.
    """
    limit = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # It is absent, or "max".
            limit = min(limit, int(Path(path).read_text()))
    own = psutil.Process().memory_info()
    return max(int(limit - own.rss + getattr(own, "shared", 0)), 0)
