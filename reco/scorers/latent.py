"""A vector per item, and one for the asker that is solved from their history."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reco.arrays import Floats, unit_vectors
from reco.core.scorer import NO_OPINION, Scorer, Scores
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.executor import block_size, map_blocks


@dataclass(frozen=True, eq=False)
class Latent(Scorer):
    """score(i) = the dot product of the asker's vector and i's."""

    item_vectors: Floats
    user_vectors: Floats
    """What `solve` gives for each history in the dataset named by `fingerprint`."""
    fingerprint: str

    @abstractmethod
    def solve(self, histories: Histories) -> Floats: ...

    def remembering(self, data: Dataset) -> Self:
        stored, size = data.histories, block_size(len(data.users), 2048)
        blocks = map_blocks(lambda rows: self.solve(stored.block(rows)), len(stored), size)
        return replace(self, user_vectors=np.concatenate(blocks), fingerprint=data.fingerprint)

    def profiles(self, queries: Queries) -> Floats:
        if queries.users is None or queries.fingerprint != self.fingerprint:
            return self.solve(queries.histories)
        vectors = np.zeros((len(queries), self.item_vectors.shape[1]), np.float32)
        vectors[queries.users >= 0] = self.user_vectors[queries.users[queries.users >= 0]]
        return vectors

    def score(self, queries: Queries) -> Floats:
        vectors = self.profiles(queries)
        scores = vectors @ self._by_factor
        scores[~vectors.any(axis=1)] = NO_OPINION
        return scores

    @cached_property
    def _by_factor(self) -> Floats:
        """BLAS multiplies by this layout a fifth faster."""
        return np.ascontiguousarray(self.item_vectors.T)


@dataclass(frozen=True, eq=False)
class LatentRatings(Latent):
    """Predicts ratings, from vectors whose last entry serves a bias."""

    def similar(self, queries: Queries) -> Scores:
        directions = unit_vectors(self.item_vectors[:, :-1])
        cosines = directions[queries.histories.items] @ directions.T
        return np.where(cosines == 0, NO_OPINION, cosines)

    @property
    def predicts_ratings(self) -> bool:
        return True

    def _profiles_in_blocks(self, queries: Queries, size: int) -> Floats:
        blocks = map_blocks(lambda rows: self.profiles(queries.block(rows)), len(queries), size)
        return np.concatenate(blocks)
