"""A batch of requests for lists."""

from dataclasses import dataclass, replace
from typing import Self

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
    """Set when the histories are exactly these users' in the dataset named by `fingerprint`,
    which lets a scorer reuse what it computed from them. A stranger is -1."""
    fingerprint: str | None = None

    @classmethod
    def of_users(cls, data: Dataset, users: Ints) -> Self:
        histories = data.histories.take(users)
        return cls(histories, data.repeats, users=users, fingerprint=data.fingerprint)

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def anonymous(self) -> Bools:
        """The queries that tell nothing about their asker."""
        return self.histories.lengths < 1

    def block(self, rows: slice) -> Self:
        users = None if self.users is None else self.users[rows]
        return replace(self, histories=self.histories.block(rows), users=users)

    def take(self, rows: Ints) -> Self:
        users = None if self.users is None else self.users[rows]
        return replace(self, histories=self.histories.take(rows), users=users)
