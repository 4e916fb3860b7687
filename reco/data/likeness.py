"""How alike items are, by a yardstick that belongs to no model."""

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from reco.arrays import Sparse, as_sparse, present, transposed, unit_rows
from reco.data import terms
from reco.data.attributes import kind_of
from reco.data.histories import Histories

_MOST_USERS = 2000


def by_audience(histories: Histories) -> Sparse:
    """Items as unit vectors of who likes them. Users are in hash order, so a fair sample."""
    users = np.flatnonzero(histories.lengths)[:_MOST_USERS]
    return unit_rows(transposed(present(histories.take(users).strengths)))


def by_attributes(attributes: pd.DataFrame) -> "Sparse | None":
    """Items as unit vectors of their categories and lists, if they have any."""
    columns = [
        column for _, column in attributes.items() if kind_of(column) in ("category", "list")
    ]
    blocks = [terms.counted(terms.members(column), len(column))[0] for column in columns]
    return unit_rows(present(as_sparse(hstack(blocks)))) if blocks else None


def item_vectors(histories: Histories, attributes: pd.DataFrame) -> Sparse:
    described = by_attributes(attributes)
    return by_audience(histories) if described is None else described
