"""A model's items as they are now: with what was changed, withdrawn or added since it trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from reco.arrays import Bools, Ints, Sparse, as_sparse, parts_of, sparse, transposed
from reco.data import likeness
from reco.data.item_changes import ADDED, AVAILABLE, ItemChange, with_changes
from reco.data.vocabulary import Vocabulary, as_ids
from reco.kernels.select import top_k_sparse
from reco.placements.descriptions import Descriptions
from reco.recommender.recommender import Recommender
from reco.recommender.titles import Titles
from reco.scorers.products import multiply

_TWINS = 20
_FEWEST_TAKERS = 3
"""With fewer, a model has learned next to nothing of an item."""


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

    @cached_property
    def learned(self) -> Bools:
        """On a site without events, no item is known better than another."""
        enough = self.takers >= _FEWEST_TAKERS
        return enough if enough.any() else ~enough

    def described(self, attributes: pd.DataFrame) -> Sparse:
        vectors = self.descriptions.of(attributes)
        return sparse(vectors.indptr, vectors.indices, vectors.data, self.vectors.shape[1])

    def twins(self, vectors: Sparse) -> Ints:
        """Per vector, the most alike learned items. Of equals, the most taken come first."""
        order, by_term = self._most_taken_first
        nobody, learned = np.zeros(129, np.int64), self.learned[order]
        blocks = [np.zeros((0, _TWINS), np.int32)]
        for start in range(0, vectors.shape[0], 128):
            cosines = multiply(vectors[start : start + 128], by_term)
            cosines.data.round(4, out=cosines.data)
            seen = nobody, np.zeros(0, np.int32)
            blocks.append(top_k_sparse(parts_of(cosines), seen, learned, _TWINS)[0])  # type: ignore[arg-type]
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
    titles: Titles
    withdrawn: Bools
    added: Bools
    """Posted, and in no item table yet."""
    added_vectors: "Sparse | None" = None
    """Of the items after the model's."""
    twins: dict[int, Ints] = field(default_factory=dict)
    """Per added item that the model has yet to learn, the items that stand in for it, or -1."""

    @classmethod
    def of(cls, model: Recommender) -> Self:
        none = np.zeros(len(model.items), np.bool_)
        return cls(
            Trained(model), model.items, model.item_attributes, model.title_index, none, none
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
        withdrawn, added = (
            np.pad(m, (0, len(items) - len(m))) for m in (self.withdrawn, self.added)
        )
        for row, (_, name, value) in zip(rows, changes, strict=True):
            if name == AVAILABLE:
                withdrawn[row] = value is False
            elif name == ADDED:
                added[row] = bool(value)
        grown = self.attributes.reindex(pd.RangeIndex(len(items)))
        attributes = with_changes(grown, rows, changes, self.model.item_attributes)
        changed = replace(
            self, items=items, attributes=attributes, withdrawn=withdrawn, added=added
        )
        names, grew = [change.attribute for change in changes], len(items) > len(self.items)
        if grew or self.titles.column in names:
            changed = replace(changed, titles=Titles(attributes))
        telling = {ADDED, *(name for name, *_ in self.trained.descriptions.fields)}
        redo = np.unique(rows[[name in telling for name in names]])
        redo = redo[(added | np.pad(self.added, (0, len(items) - len(self.items))))[redo]]
        return changed._with_twins(redo) if grew or len(redo) else changed

    @cached_property
    def available(self) -> Bools:
        """An item that the model's table has dropped stays out, whatever was once posted of it."""
        listed = np.arange(len(self.items)) < len(self.model.items)
        return (listed | self.added) & ~self.withdrawn

    @cached_property
    def newcomers(self) -> tuple[Ints, Ints]:
        """The items that have twins, the latest first, and a row of twins for each."""
        items = np.array(list(self.twins)[::-1], np.int64)
        return items, np.array([self.twins[item] for item in items], np.int64).reshape(-1, _TWINS)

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
        takers = np.pad(self.trained.takers, (0, len(self.items) - len(self.model.items)))
        begun = self.titles.begun(text)
        begun = begun[np.argsort(-takers[begun], kind="stable")[:most]]
        best = self.titles.match(text)[:most] if text.strip() else begun
        best = best if len(best) < most else begun
        found = np.concatenate([[self.items.index(text.strip())], best, begun])
        return np.asarray(pd.unique(found[found >= 0])[:most])

    def _with_twins(self, redo: Ints) -> Self:
        trained, known = self.trained, len(self.model.items)
        changed = replace(self, added_vectors=trained.described(self.attributes.iloc[known:]))
        unlearned = self.added & np.pad(
            ~trained.learned, (0, len(self.items) - known), constant_values=True
        )
        redo = redo[unlearned[redo]]
        found = zip(redo.tolist(), trained.twins(changed.vectors[redo]), strict=True)
        twins = {item: row for item, row in (self.twins | dict(found)).items() if unlearned[item]}
        return replace(changed, twins=twins)
