"""Scores from what people with the asker's attributes like."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Bools, Floats, Ints, Sparse, per_cell, row_sums, with_values
from reco.core.reasons import FEWEST_PEOPLE, Shares, completed
from reco.core.scorer import Scorer
from reco.data.queries import Queries
from reco.scorers.products import multiply, rows_of
from reco.scorers.traits import Traits


@dataclass(frozen=True, eq=False)
class Groups(Scorer):
    """score(i) = the mean, over the asker's groups, of the share of the group who like i.

    Each group has `smoothing` imagined members with everybody's taste.
    """

    traits: Traits
    members: Sparse
    """Stored users by groups."""
    likes: Sparse
    """Groups by items: how many members like the item."""
    sizes: Floats
    overall: Floats
    smoothing: float

    def score(self, queries: Queries) -> Floats:
        weights = self._weights(queries)
        prior = np.where(np.diff(weights.indptr) > 0, self.smoothing * row_sums(weights), 1)
        scores = prior.astype(np.float32)[:, None] * self.overall
        return scores + multiply(weights, self.likes).toarray()

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        weights = self._weights(query)
        likes = self.likes[weights.indices][:, items].toarray().T
        # A group is a reason only by as much as it likes the item more than everybody does.
        excess = (likes - self.sizes[weights.indices] * self.overall[items, None]) * weights.data
        names = list(self.traits.names.take(weights.indices))
        shares = [
            Shares("group", names, excess * (likes >= FEWEST_PEOPLE)),
            Shares.single("popular", self.overall[items]),
        ]
        return completed(shares, self.score(query)[0, items])

    def knows(self, queries: Queries) -> Bools:
        return np.diff(self._weights(queries).indptr) > 0

    def _weights(self, queries: Queries) -> Sparse:
        if queries.profiles is not None:
            groups = self.traits.matrix(queries.profiles)
        else:
            groups = rows_of(self.members, queries)
        counts = per_cell(groups, np.diff(groups.indptr))
        return with_values(groups, 1 / (counts * (self.sizes[groups.indices] + self.smoothing)))
