"""Ratings from embeddings and a dense layer. It runs on our own kernels, with no framework."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reco.arrays import Floats, Ints, parts_of, with_values
from reco.core.scorer import NO_OPINION
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.kernels.descent import Network, embed, forward, forward_all
from reco.scorers.latent import LatentRatings


@dataclass(frozen=True, eq=False)
class Embeddings(LatentRatings):
    """The asker's embedding is learned from their ratings, with the rest of the network fixed."""

    layer: Floats
    outputs: Floats
    offset: float
    low: float
    high: float
    regularization: float
    rates: Floats

    def solve(self, histories: Histories) -> Floats:
        # In the order of the items, so that the order of a history changes nothing.
        rated = histories.rated.sorted_indices()
        return embed(self.network, parts_of(with_values(rated, rated.data - self.low)), self.rates)

    def score(self, queries: Queries) -> Floats:
        users = self.profiles(queries)
        scores = np.ascontiguousarray(users[:, :-1] @ self._by_factor[:-1])
        forward_all(self.network, users, scores, self._item_inputs)
        scores[~users.any(axis=1)] = NO_OPINION
        return scores + np.float32(self.low)

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        users = self._profiles_in_blocks(queries, 256)
        ratings = self.low + forward(self.network, users, rows.astype(int), items.astype(int))
        known = np.any(users, axis=1).take(rows) & np.any(self.item_vectors, axis=1).take(items)
        return np.where(known, ratings, np.nan)

    @cached_property
    def network(self) -> Network:
        span = self.high - self.low
        return Network(
            self.item_vectors, self.layer, self.outputs, self.offset, span, self.regularization
        )

    @cached_property
    def _item_inputs(self) -> Floats:
        size = self.item_vectors.shape[1] - 1
        return self.layer[:, size:-1] @ self._by_factor[:-1] + self.layer[:, -1:]
