"""Items as unit vectors of their categories and titles' words, also for unseen ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from reco.arrays import Floats, Sparse, as_sparse, present, unit_rows, with_values
from reco.data import terms
from reco.data.attributes import kind_of
from reco.recommender.titles import title_column

_TITLE_WEIGHT = 0.4

_Field: TypeAlias = tuple[str, Callable[["pd.Series[Any]"], terms.Terms], "pd.Index[str]", Floats]


@dataclass(frozen=True, eq=False)
class Descriptions:
    fields: list[_Field]
    """A column, how it is cut into terms, the known terms, and their weights."""

    @classmethod
    def fitted(cls, attributes: pd.DataFrame) -> Self:
        titles, fields = title_column(attributes), []
        for name in attributes.columns:
            is_title = titles is not None and name == titles.name
            if is_title or kind_of(attributes[name]) in ("category", "list"):
                cut = terms.words if is_title else terms.members
                counts, found = terms.counted(_lowered(cut(attributes[name])), len(attributes))
                holders = np.bincount(counts.indices, minlength=len(found))
                rarities = np.log1p(len(attributes) / np.maximum(holders, 1))
                weights = rarities * (holders > 1) * (_TITLE_WEIGHT if is_title else 1)
                fields.append((name, cut, found, weights))
        return cls(fields)  # type: ignore[arg-type]

    def of(self, attributes: pd.DataFrame) -> Sparse:
        blocks: list[Any] = [csr_array((len(attributes), 1))]
        for name, cut, known, weights in self.fields:
            rows, found = _lowered(cut(attributes[name]))
            columns = known.get_indexer(pd.Index(pd.Series(found, dtype="str")))
            kept = columns >= 0
            held = present(
                terms.count_matrix(rows[kept], columns[kept], len(attributes), len(known))
            )
            blocks.append(with_values(held, weights[held.indices]))
        return unit_rows(as_sparse(hstack(blocks)))


def _lowered(found: terms.Terms) -> tuple[Any, pa.Array]:
    return found[0], pc.utf8_lower(found[1])
