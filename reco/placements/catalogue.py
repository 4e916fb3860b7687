"""A model's items as they are now: with what was changed, withdrawn or added since it trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from reco.arrays import Bools, Ints, Sparse, as_sparse, parts_of, sparse, transposed
from reco.data import likeness
from reco.data.item_changes import AVAILABLE, ItemChange, with_changes
from reco.data.vocabulary import Vocabulary, as_ids
from reco.kernels.select import top_k_sparse
from reco.placements.descriptions import Descriptions
from reco.recommender.recommender import Recommender
from reco.recommender.titles import Titles
from reco.scorers.products import multiply

_TWINS = 20


@dataclass(frozen=True, eq=False)
class Trained:
    """What follows from the model alone, and so outlasts every change."""

    model: Recommender

    @cached_property
    def descriptions(self) -> Descriptions:
        return Descriptions.fitted(self.model.item_attributes)

    @cached_property
    def vectors(self) -> Sparse:
        if not self.descriptions.fields:
            return likeness.by_audience(self.model.histories)
        return self.descriptions.of(self.model.item_attributes)

    @cached_property
    def takers(self) -> Ints:
        return np.bincount(self.model.histories.items, minlength=len(self.model.items))

    def described(self, attributes: pd.DataFrame) -> Sparse:
        vectors = self.descriptions.of(attributes)
        return sparse(vectors.indptr, vectors.indices, vectors.data, self.vectors.shape[1])

    def twins(self, vectors: Sparse) -> Ints:
        """Per vector, the model's most alike items. Of equals, the most taken come first."""
        order, by_term = self._most_taken_first
        nobody, everything = np.zeros(129, np.int64), np.ones(len(order), np.bool_)
        blocks = [np.zeros((0, _TWINS), np.int32)]
        for start in range(0, vectors.shape[0], 128):
            cosines = multiply(vectors[start : start + 128], by_term)
            cosines.data.round(4, out=cosines.data)
            seen = nobody, np.zeros(0, np.int32)
            blocks.append(top_k_sparse(parts_of(cosines), seen, everything, _TWINS)[0])  # type: ignore[arg-type]
        return np.asarray(np.append(order, -1)[np.concatenate(blocks)])

    @cached_property
    def _most_taken_first(self) -> tuple[Ints, Sparse]:
        order = np.argsort(-self.takers, kind="stable")
        return order, transposed(self.vectors[order])


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Added items come after the model's, so no index moves."""

    trained: Trained
    items: Vocabulary
    attributes: pd.DataFrame
    available: Bools
    titles: Titles
    added_vectors: "Sparse | None"
    twins: Ints
    """Per added item, the model's items that stand in for it, or -1."""

    @classmethod
    def of(cls, model: Recommender) -> Self:
        available, twins = np.ones(len(model.items), np.bool_), np.zeros((0, _TWINS), np.int64)
        titles = model.title_index
        return cls(
            Trained(model), model.items, model.item_attributes, available, titles, None, twins
        )

    @property
    def model(self) -> Recommender:
        return self.trained.model

    def changed(self, changes: Sequence[ItemChange]) -> Self:
        """The work grows with the changes and the columns that they touch."""
        if not changes:
            return self
        items = self.items.extended(as_ids([change.item for change in changes]))
        rows = items.find(as_ids([change.item for change in changes]))
        available = np.pad(self.available, (0, len(items) - len(self.items)), constant_values=True)
        for row, change in zip(rows, changes, strict=True):
            if change.attribute == AVAILABLE:
                available[row] = change.value is not False
        grown = self.attributes.reindex(pd.RangeIndex(len(items)))
        attributes = with_changes(grown, rows, changes, self.model.item_attributes)
        changed = replace(self, items=items, attributes=attributes, available=available)
        touched = {change.attribute for change in changes}
        if len(items) > len(self.items) or self.titles.column in touched:
            changed = replace(changed, titles=Titles(attributes))
        described = {name for name, *_ in self.trained.descriptions.fields}
        known = len(self.model.items)
        redo = {r for r, c in zip(rows, changes, strict=True) if c.attribute in described}
        redo = {row for row in redo if row >= known} | set(range(len(self.items), len(items)))
        return changed._with_twins(np.array(sorted(redo))) if redo else changed

    @cached_property
    def vectors(self) -> Sparse:
        """Of length one, or zero for an item that nothing describes."""
        if self.added_vectors is None:
            return self.trained.vectors
        return as_sparse(vstack([self.trained.vectors, self.added_vectors]))

    def about(self, item: int) -> dict[str, Any]:
        return {"item": self.items.texts[item], "title": self.titles.texts[item]}

    def search(self, text: str, most: int) -> Ints:
        """By id, or by the beginnings of words in titles. The most taken come first."""
        takers = np.pad(self.trained.takers, (0, len(self.twins)))
        begun = self.titles.begun(text)
        begun = begun[np.argsort(-takers[begun], kind="stable")[:most]]
        best = self.titles.match(text)[:most] if text.strip() else begun
        best = best if len(best) < most else begun
        found = np.concatenate([[self.items.index(text.strip())], best, begun])
        return np.asarray(pd.unique(found[found >= 0])[:most])

    def _with_twins(self, rows: Ints) -> Self:
        known = len(self.model.items)
        vectors = self.trained.described(self.attributes.iloc[known:])
        twins = np.pad(self.twins, ((0, vectors.shape[0] - len(self.twins)), (0, 0)))
        twins[rows - known] = self.trained.twins(vectors[rows - known])
        return replace(self, added_vectors=vectors, twins=twins)
