from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from reco.arrays import transposed
from reco.core.fitter import Fitter
from reco.core.model import AnyModel, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.errors import InputError
from reco.hybrids.hybrid import Hybrid, possible
from reco.scorers.blend import Blend
from reco.scorers.content import Content

_MOST_ITEMS_PER_TERM = 2000


class FeatureCombination(Hybrid):
    """One model on both kinds of feature: who likes an item, and what it is about (Burke, 2002).

    Each term of the content joins the data as one more user, who likes the items that have it.
    """

    kind: Literal["feature_combination"] = "feature_combination"
    model: AnyModel = Field(
        default_factory=lambda: as_model({"kind": "item_knn", "min_support": 1})
    )
    """What is fitted on the users and the terms together."""
    content: AnyModel | None = None
    """`tfidf` or `knowledge`. By default `tfidf`, or none when there is no item text."""
    weight: PositiveFloat = 2.0
    """The length of an item's vector of terms, where one plain like has the length one."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"content": next(iter(possible(["tfidf"], data)), None)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        if (source := self.resolved(data).content) is None:
            return fitter.fit(self.model, data)
        content = fitter.fit(source, data)
        if not isinstance(content, Content):
            raise InputError(
                f"`content` must describe items by terms, which '{source.kind}' does not."
            )
        by_term = transposed(content.features)
        # A term of one item links nothing, and one of very many costs their square.
        sizes = np.diff(by_term.indptr)
        by_term = by_term[np.flatnonzero((sizes > 1) & (sizes <= _MOST_ITEMS_PER_TERM))]
        likes = Histories.of_items(by_term.indptr, by_term.indices, len(data.items))
        weights = np.exp2(np.float32(self.weight) * by_term.data) - 1
        ids = pd.Index([f"\n{n}" for n in range(len(likes))], dtype="str")  # No real id starts so.
        scorer = fitter.fit(self.model, data.with_users(ids, replace(likes, weights=weights)))
        return Blend((scorer, content), ("", ""), (1.0, 0.0)) if source.binds else scorer
