"""A cursor holds the hashes of what was shown, so any worker and any version can go on from it."""

from base64 import b64decode, urlsafe_b64encode

import numpy as np

from reco.arrays import Hashes
from reco.errors import InputError
from reco.serving.messages import MOST_PAGED


def cursor_of(shown: Hashes) -> str | None:
    return (
        urlsafe_b64encode(shown.astype("<u8").tobytes()).decode()
        if len(shown) < MOST_PAGED
        else None
    )


def shown_by(cursor: str | None) -> Hashes:
    try:
        return np.frombuffer(b64decode(cursor or "", b"-_", validate=True), "<u8")
    except ValueError:
        raise InputError("The cursor is not an answer's `next`.") from None
