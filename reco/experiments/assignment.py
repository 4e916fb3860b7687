"""Which arm each user is in."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from reco.arrays import Ints


def assign(users: Iterable[str], salt: str, shares: Sequence[float] = (0.5, 0.5)) -> Ints:
    """Each user's arm, the same in every process. Another salt gives an independent split."""
    digests = b"".join(hashlib.sha256(f"{salt}\0{user}".encode()).digest()[:4] for user in users)
    points = np.frombuffer(digests, "<u4") / 2**32
    return np.asarray(np.searchsorted(np.cumsum(shares) / sum(shares), points, side="right"))
