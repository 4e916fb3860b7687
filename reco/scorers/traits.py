"""Rows of attributes as memberships of groups, such as "age 25 to under 35" or "city Oslo"."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Floats, Ints, Sparse, present
from reco.core.scorer import Fitted
from reco.data import terms
from reco.data.attributes import kind_of
from reco.errors import InputError


@dataclass(frozen=True, eq=False)
class Traits(Fitted):
    columns: tuple[str, ...]
    edges: "tuple[Floats | None, ...]"
    """Where each column of numbers is cut into ranges."""
    names: "pd.Index[str]"

    @classmethod
    def of(cls, table: pd.DataFrame, fewest: int) -> Self:
        """The traits that at least `fewest` of the table's rows have."""
        kinds = {name: kind_of(table[name]) for name in table.columns}
        columns = tuple(name for name, kind in kinds.items() if kind not in ("vector", "time"))
        edges = tuple(
            terms.range_edges(table[n]) if kinds[n] == "number" else None for n in columns
        )
        _, found = cls(columns, edges, pd.Index([], dtype="str"))._found(table)
        keys = found.str.lower()
        common = keys.isin(keys.value_counts().loc[lambda counts: counts >= fewest].index)
        return cls(columns, edges, found[common & ~keys.duplicated()].sort_values())

    def matrix(self, table: pd.DataFrame) -> Sparse:
        """Rows by traits. The table may lack some columns."""
        rows, found = self._found(table)
        traits = self._keys.get_indexer(found.str.lower())
        known = traits >= 0
        return present(terms.count_matrix(rows[known], traits[known], len(table), len(self.names)))

    def _found(self, table: pd.DataFrame) -> tuple[Ints, "pd.Index[str]"]:
        rows: list[Ints] = [np.zeros(0, np.int64)]
        names = [pd.Series([], dtype="str")]
        for column, edges in zip(self.columns, self.edges, strict=True):
            if column not in table:
                continue
            cells = table[column]
            try:
                at, values = terms.members(cells) if edges is None else terms.ranges(cells, edges)
            except ValueError:
                raise InputError(f"'{column}' takes numbers.") from None
            rows.append(at)
            names.append(f"{column.replace('_', ' ')}: " + pd.Series(values, dtype="str"))
        return np.concatenate(rows), pd.Index(pd.concat(names), dtype="str")

    @cached_property
    def _keys(self) -> "pd.Index[str]":
        return self.names.str.lower()
