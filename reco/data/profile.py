"""A dataset, and its split, in a few numbers."""

from datetime import datetime
from typing import Self

import numpy as np
from pydantic import BaseModel

from reco.data.dataset import Dataset
from reco.data.ratings import RatingScale
from reco.data.splits import Method, Split


class Profile(BaseModel):
    events: int
    """Rows accepted."""
    users: int
    items: int
    """Distinct, in accepted events."""
    catalogue: int
    """Items, with those that have attributes and no events."""
    likes: int
    """Distinct pairs of a user and an item that they like."""
    rejected: int
    rejected_by_reason: dict[str, int]
    first_event: datetime | None
    last_event: datetime | None
    scale: RatingScale | None
    fingerprint: str

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(
            events=len(data),
            users=int(np.count_nonzero(data.events.lengths)),
            items=int(np.count_nonzero(np.bincount(data.events.items))),
            catalogue=len(data.items),
            likes=int(data.histories.liked.sum()),
            rejected=len(data.rejected),
            rejected_by_reason=data.rejected_by_reason,
            first_event=data.first_event,
            last_event=data.last_event,
            scale=data.scale,
            fingerprint=data.fingerprint,
        )


class SplitProfile(BaseModel):
    method: Method
    train: int
    validation: int
    test: int
    """Each part's number of events."""

    @classmethod
    def of(cls, parts: Split) -> Self:
        return cls(
            method=parts.method,
            train=len(parts.validation.past),
            validation=len(parts.validation.future),
            test=len(parts.test.future),
        )
