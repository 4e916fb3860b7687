"""A score taken apart into its causes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from reco.arrays import Floats, Ints

Kind: TypeAlias = Literal[
    "item",
    "term",
    "rule",
    "neighbours",
    "friends",
    "group",
    "context",
    "popular",
    "trending",
    "new",
    "rated",
    "other",
]

FEWEST_PEOPLE = 3
"""Fewer people are never mentioned, since a reader could tell who they are and what they took."""


@dataclass(frozen=True, eq=False)
class Shares:
    """How much some causes of one kind add to each explained item's score."""

    kind: Kind
    causes: Sequence[str] | Ints
    """Words, or the indices of items in the history."""
    amounts: Floats
    """Explained items by causes."""
    part: str = ""
    """Which part of a hybrid they come from."""

    @classmethod
    def single(cls, kind: Kind, amounts: Floats, cause: str = "") -> Self:
        return cls(kind, [cause], amounts[:, None])

    @classmethod
    def of_people(cls, kind: Kind, amounts: Floats, counts: Ints) -> list[Self]:
        """Other users appear only as how many of them like each item."""
        told = np.unique(counts[counts >= FEWEST_PEOPLE])
        return [
            cls(kind, [str(count) for count in told], amounts[:, None] * (counts[:, None] == told)),
            cls.single("other", amounts * (counts < FEWEST_PEOPLE)),
        ]

    def scaled(self, factors: Floats | float, part: str = "") -> Self:
        """By one factor, or by one per explained item. The innermost part keeps the credit."""
        amounts = self.amounts * np.reshape(factors, (-1, 1))
        return replace(self, amounts=amounts, part=self.part or part)


def completed(shares: list[Shares], scores: Floats) -> list[Shares]:
    """With the rest of each score as "other", so that the shares add up to it."""
    rest = scores - sum(share.amounts.sum(axis=1) for share in shares)
    parts = {share.part for share in shares}
    other = Shares.single("other", np.where(np.isfinite(rest), rest, 0))
    return [*shares, replace(other, part=parts.pop() if len(parts) == 1 else "")]
