"""Scores from what other users like: those with the nearest histories, profiles, or friends."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from reco.arrays import (
    Bools,
    Floats,
    Hashes,
    Ints,
    Sparse,
    parts_of,
    per_cell,
    sparse,
    sparse_where,
    starts_of,
    unit_vectors,
)
from reco.core.reasons import FEWEST_PEOPLE, Kind, Shares
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.kernels.select import top_k_dense
from reco.kernels.similarity import nearest
from reco.scorers.products import multiply, rows_of, shortlisted
from reco.scorers.rating_neighbours import RatingNeighbours
from reco.scorers.similarity import Similarity


@dataclass(frozen=True, eq=False)
class People(Scorer):
    """score(i) = sum over some stored users v of weight(v) * strengths[v, i]."""

    strengths: Sparse

    _kind: ClassVar[Kind] = "neighbours"

    @abstractmethod
    def people(self, queries: Queries) -> Sparse:
        """Queries by stored users: the weight of each who speaks for the asker."""

    def score(self, queries: Queries) -> Scores:
        return multiply(self.people(queries), self.strengths)

    def shortlist(self, queries: Queries) -> Scores:
        return shortlisted(self.people(queries), self.strengths, queries)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        people = self.people(query)
        likes = self.strengths[people.indices][:, items].toarray()
        counts = (likes[people.data > 0] > 0).sum(axis=0)
        return Shares.of_people(self._kind, people.data @ likes, counts)

    def themselves(self, queries: Queries) -> Ints:
        """Each asker's own stored history, which has nothing to teach them, or -1.

        A visitor's is known by its content, so that they get the same list as its owner.
        """
        stored, order = self._signatures
        asked = _signatures(queries.histories.strengths)
        at = np.minimum(np.searchsorted(stored, asked), len(stored) - 1)
        twins = np.where(stored[at] == asked, order[at], -1) if len(stored) else at * 0 - 1
        if queries.users is not None:
            twins = np.where(queries.users < 0, twins, queries.users)
        return twins.astype(np.int32)

    @cached_property
    def _signatures(self) -> tuple[Hashes, Ints]:
        signatures = _signatures(self.strengths)
        order = np.argsort(signatures, kind="stable")
        return signatures[order], order


@dataclass(frozen=True, eq=False)
class Neighbours(People):
    similarity: Similarity
    compared_by_item: Sparse
    sizes: Floats
    count: int
    ratings: RatingNeighbours | None

    def people(self, queries: Queries) -> Sparse:
        asked = self.similarity.rows(queries.histories)
        measure = self.similarity.measure(asked, self.sizes)
        sides, count = (parts_of(asked), parts_of(self.compared_by_item)), max(self.count, 1)
        users, weights = nearest(*sides, measure, self.themselves(queries), count)
        return sparse_where((users >= 0) & (weights > 0), users, weights, len(self.sizes))

    @property
    def predicts_ratings(self) -> bool:
        return self.ratings is not None

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        assert self.ratings is not None
        return self.ratings.predict(queries, rows, items)


@dataclass(frozen=True, eq=False)
class ProfileNeighbours(People):
    """The nearest users by the cosine of what another scorer has learned of them."""

    source: Scorer
    axes: Floats
    """They take the source's profiles down to a few dimensions."""
    user_profiles: Floats
    count: int

    @property
    def shortlists(self) -> bool:
        return False  # Its source's profiles, and the cosines, are dense.

    def people(self, queries: Queries) -> Sparse:
        cosines = unit_vectors(self.source.profiles(queries) @ self.axes) @ self.user_profiles.T
        # Rounding errors differ with the size of a batch, and must not decide between equals.
        cosines.round(4, out=cosines)
        own = self.themselves(queries)
        cosines[own >= 0, own[own >= 0]] = 0
        nobody = np.zeros(len(queries) + 1, np.int64), np.zeros(0, np.int32)
        everybody = np.ones(len(self.user_profiles), np.bool_)
        users, weights = top_k_dense(cosines, nobody, everybody, max(self.count, 1))
        return sparse_where(weights > 0, users, weights, len(everybody))


@dataclass(frozen=True, eq=False)
class Friends(People):
    """Each of the asker's friends counts equally."""

    links: Sparse

    _kind: ClassVar[Kind] = "friends"

    def people(self, queries: Queries) -> Sparse:
        friends = rows_of(self.links, queries)
        # What one or two friends sway would tell the asker what they took.
        enough = np.diff(friends.indptr) >= FEWEST_PEOPLE
        kept = per_cell(friends, enough)
        starts = starts_of(np.diff(friends.indptr) * enough)
        return sparse(starts, friends.indices[kept], friends.data[kept], friends.shape[1])

    def knows(self, queries: Queries) -> Bools:
        return np.diff(self.people(queries).indptr) > 0


def _signatures(matrix: Sparse) -> Hashes:
    """Per row, a number that is equal for equal sets of columns."""
    mixed = (matrix.indices.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed * mixed, dtype=np.uint64)])
    return np.asarray(sums[matrix.indptr[1:]] - sums[matrix.indptr[:-1]])
