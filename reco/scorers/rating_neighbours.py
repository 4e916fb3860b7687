"""Ratings predicted from the most similar items that a user rated, or users who rated an item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from reco.arrays import (
    Floats,
    Ints,
    Sparse,
    parts_of,
    row_block,
    starts_of,
    transposed,
    with_values,
)
from reco.core.scorer import Fitted
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.executor import map_blocks
from reco.kernels.similarity import neighbour_means
from reco.scorers.similarity import Similarity, row_means

Prediction: TypeAlias = Literal["plain", "mean_centred", "baseline"]

# Over a baseline, an imagined neighbour agrees with it, so that one faint real neighbour cannot
# decide a rating. This is its weight.
_PRIOR_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class RatingNeighbours(Fitted):
    """r(u, i) = base(u, i) + the neighbours' mean distance from their base, weighted by similarity.

    Similarities are computed when asked for, so any rated item or any rater can be a neighbour.
    """

    similarity: Similarity
    prediction: Prediction
    count: int
    histories: Histories

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        asking, of_items = queries.histories, self.similarity.of_items
        own: Ints
        if of_items:
            anchors, targets, voters = items, rows, self._distances(asking)
            compared, own = self._rows, np.arange(asking.item_count, dtype=np.int32)
        else:
            anchors, targets, voters = rows, items, self._distances_by_item
            compared = self.similarity.rows(asking)
            own = np.full(len(asking), -1) if queries.users is None else queries.users
        order = np.argsort(anchors, kind="stable")
        distinct, counts = np.unique(anchors, return_counts=True)
        left, starts = compared[distinct], starts_of(counts)
        targets = targets[order].astype(np.int64)
        own, right = own[distinct].astype(np.int32), parts_of(self._columns)
        measure = self.similarity.measure(left, self._sizes)._replace(counted=True)
        prior = _PRIOR_WEIGHT if self.prediction == "baseline" else 0.0
        means = np.empty(len(order), np.float32)

        def vote(block: slice) -> None:
            pairs = slice(starts[block.start], starts[block.stop])
            asked = starts[block.start : block.stop + 1] - pairs.start, targets[pairs]
            means[order[pairs]] = neighbour_means(
                row_block(left, block), right, measure.of_rows(block), own[block], asked,
                parts_of(voters), min(self.count, len(self._sizes)), prior,
            )  # fmt: skip

        map_blocks(vote, len(distinct), 128)
        return self._bases(asking, rows, items) + means

    def _bases(self, histories: Histories, rows: Ints, items: Ints) -> Floats:
        biases = self.similarity.biases
        if self.prediction == "baseline" and biases:
            return biases.predict(Queries(histories), rows, items)
        if self.prediction == "plain":
            return np.zeros(len(rows), np.float32)
        of_items = self.similarity.of_items
        return self.similarity.item_means[items] if of_items else row_means(histories.rated)[rows]

    def _distances(self, histories: Histories) -> Sparse:
        rated = histories.rated
        rows = histories.rows[~np.isnan(histories.ratings)]
        return with_values(rated, rated.data - self._bases(histories, rows, rated.indices))

    @cached_property
    def _distances_by_item(self) -> Sparse:
        return transposed(self._distances(self.histories))

    @cached_property
    def _rows(self) -> Sparse:
        return self.similarity.rows(self.histories)

    @cached_property
    def _columns(self) -> Sparse:
        return transposed(self._rows)

    @cached_property
    def _sizes(self) -> Floats:
        return self.similarity.sizes(self._rows)
