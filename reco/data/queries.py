"""A batch of requests for lists."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Ints
from reco.data.dataset import Dataset
from reco.data.histories import Histories


@dataclass(frozen=True, eq=False)
class Queries:
    """What is known about each asker, and which items may be offered to them."""

    histories: Histories
    """Merged: one event per item."""
    repeats: bool = False
    """Whether items in an asker's history may be offered."""
    allowed: Bools | None = None
    """Per item, whether it may be offered at all. None allows every item."""
    users: Ints | None = None
    """Who asks, among the users that the scorer was fitted with. A stranger is -1."""
    fingerprint: str | None = None
    """Set when the histories are exactly the users' in the dataset of this fingerprint, which
    lets a scorer reuse what it computed from them."""
    profiles: pd.DataFrame | None = None
    """Per query, attributes of the asker, in place of the stored ones."""
    context: pd.DataFrame | None = None
    """Per query, the occasion: the events' context columns, and a `timestamp`."""
    length: int = 10
    """How many items each list will hold."""
    vetted: bool = False
    """Whether `allowed` holds the model's own requirements already, on later attributes."""

    @classmethod
    def of_users(cls, data: Dataset, users: Ints) -> Self:
        histories = data.histories.take(users)
        return cls(histories, data.repeats, users=users, fingerprint=data.fingerprint)

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def ruled_out(self) -> Histories:
        """What each asker has taken, or with repeats, what they took and did not like."""
        return self.histories.where(~self.histories.liked) if self.repeats else self.histories

    @property
    def limits(self) -> tuple[tuple[Ints, Ints], Bools]:
        """As kernels take them: the items that each query rules out, and those allowed to all."""
        out = self.ruled_out
        allowed = np.ones(out.item_count, np.bool_) if self.allowed is None else self.allowed
        return (out.starts, out.items), allowed

    def block(self, rows: slice) -> Self:
        return self._select(self.histories.block(rows), rows)

    def take(self, rows: Ints) -> Self:
        return self._select(self.histories.take(rows), rows)

    def _select(self, histories: Histories, rows: Ints | slice) -> Self:
        return replace(
            self,
            histories=histories,
            users=None if self.users is None else self.users[rows],
            profiles=None if self.profiles is None else self.profiles.iloc[rows],
            context=None if self.context is None else self.context.iloc[rows],
        )
