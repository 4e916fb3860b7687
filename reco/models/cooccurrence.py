from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from reco.arrays import Sparse, present, row_sums, transposed
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.terms import count_matrix
from reco.kernels.similarity import RATIO, Measure
from reco.models.sizes import neighbour_bytes
from reco.scorers.item_item import ItemItem
from reco.scorers.similarity import all_nearest


class Cooccurrence(Model):
    """Who took j also took i: n(j, i); over n(j) as confidence; over n(j) n(i) / N as lift.

    These are association rules between single items (Agrawal et al., 1993).
    """

    spreads = True

    kind: Literal["cooccurrence"] = "cooccurrence"
    by: Literal["user", "basket"] = "user"
    """A basket is an order if the events name one, and else a visit."""
    measure: Literal["count", "confidence", "lift"] = "confidence"
    """The plain count, its share of those who took j, or that over i's share of everyone."""
    neighbours: PositiveInt = 100
    """How many of the strongest weights each item keeps."""
    min_support: PositiveInt = 2
    """Items that were taken together less often do not count."""

    def missing(self, data: Dataset) -> str | None:
        if self.by == "basket" and data.baskets is None and not data.timed:
            return "a basket column, or timestamps"
        return None

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + neighbour_bytes(data, self.neighbours)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        groups = present(data.strengths) if self.by == "user" else _baskets(data)
        by_item = transposed(groups)
        counts, ones = row_sums(by_item), np.ones(len(data.items), np.float32)
        total = np.float32(np.count_nonzero(np.diff(groups.indptr)) or 1)
        sizes = {
            "count": (ones, ones),
            "confidence": (counts, ones),
            "lift": (counts / total, counts),
        }
        measure = Measure(RATIO, *sizes[self.measure], 0.0, self.min_support * ones, True)
        return ItemItem(all_nearest(by_item, groups, measure, self.neighbours))


def _baskets(data: Dataset) -> Sparse:
    """Baskets by items, of the purchases that stayed likes."""
    events = data.events
    keys = np.cumsum(events.visit_begins, dtype=np.uint64)
    if data.baskets is not None:  # Orders may be numbered for each user anew.
        keys = np.where(data.baskets > 0, data.baskets + data.users.hashes[events.rows], keys)
    kept = data.lasting_likes
    baskets, distinct = pd.factorize(keys[kept])
    return present(count_matrix(baskets, events.items[kept], len(distinct), len(data.items)))
