"""What fitting a model returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np

from reco.arrays import Bools, Floats, Ints, Sparse, parts_of
from reco.core.reasons import Shares, completed
from reco.data.queries import Queries
from reco.kernels.products import filled_in

Scores: TypeAlias = "Floats | Sparse"

NO_OPINION = np.float32(-np.inf)

_MOST_LEFT_OUT = 50


@dataclass(frozen=True, eq=False)
class Fitted:
    """Immutable arrays, tables and other such values. Any subclass can be stored."""


@dataclass(frozen=True, eq=False)
class Scorer(Fitted, ABC):
    """A way to score items from a history. Only `score` must be written.

    Callers spread blocks of queries over threads, so all but `predict` is serial.
    """

    @abstractmethod
    def score(self, queries: Queries) -> Scores:
        """A new float32 block of queries by items; higher is better.

        `NO_OPINION`, or an absent cell of a sparse block, leaves an item to the fallback.
        """

    def shortlist(self, queries: Queries) -> Scores:
        """As `score`, but it may leave out what cannot be among a query's `length` best."""
        return self.score(queries)

    @property
    def shortlists(self) -> bool:
        """Whether its shortlists take little memory, so that many can be made at once."""
        return type(self).shortlist is not Scorer.shortlist

    def similar(self, queries: Queries) -> Scores:
        """As `score`, for histories of one item each: how alike the others are."""
        return self.score(queries)

    def profiles(self, queries: Queries) -> Scores:
        """Per query, what this scorer has learned of the asker, as a vector."""
        return as_dense(self.score(queries), absent=0)

    @property
    def predicts_ratings(self) -> bool:
        return False

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The rating that the asker of query `rows[n]` would give to `items[n]`, unclipped.

        `rows` rise. NaN says that there is no evidence.
        """
        raise NotImplementedError

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        """For one query, shares that add up to these items' scores.

        This finds what each score loses without each of the latest events. A linear scorer can
        tell exactly.
        """
        history = query.histories
        count = min(len(history.items), _MOST_LEFT_OUT)
        copies = replace(query.take(np.zeros(count + 1, np.int64)), fingerprint=None)
        left_out = np.arange(len(history.items) - count, len(history.items) + 1)
        keep = (np.arange(len(history.items)) != left_out[:, None]).ravel()
        without = replace(copies, histories=copies.histories.where(keep))
        scores = as_dense(self.score(without), absent=0)[:, items]
        losses = (scores[-1] - scores[:-1]).T
        return completed([Shares("item", history.items[left_out[:-1]], losses)], scores[-1])

    def knows(self, queries: Queries) -> Bools:
        """The queries that tell it something of their asker. The others get the fallback."""
        known = (child.knows(queries) for child in self.children)
        return reduce(np.logical_or, known, queries.histories.lengths > 0)

    @cached_property
    def eligible(self) -> Bools | None:
        """Per item, whether it may be offered at all, also by the fallback. None allows all."""
        limits = [child.eligible for child in self.children if child.eligible is not None]
        return reduce(np.logical_and, limits) if limits else None

    @cached_property
    def children(self) -> list["Scorer"]:
        values = (getattr(self, field.name) for field in fields(self))
        members = (one for value in values for one in (value if type(value) is tuple else [value]))
        return [member for member in members if isinstance(member, Scorer)]


def as_dense(scores: Scores, absent: float = -np.inf) -> Floats:
    """With `absent` wherever there is no opinion."""
    if isinstance(scores, np.ndarray):
        return scores if absent == NO_OPINION else np.where(scores == NO_OPINION, absent, scores)
    return filled_in(parts_of(scores), scores.shape[1], float(absent))
