from typing import Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.hybrids.hybrid import Hybrid, content_or
from reco.scorers.switch import Switch


class Switching(Hybrid):
    """One model where enough is known of the user and the item, another elsewhere (Burke, 2002)."""

    kind: Literal["switching"] = "switching"
    warm: AnyModel = Field(default_factory=lambda: as_model("als"))
    """The model for the askers and the items that have enough likes."""
    cold: AnyModel | None = None
    """By default `tfidf`, or `item_knn` when there is no item text."""
    min_user_likes: NonNegativeInt = 3
    """Askers with fewer likes get the cold model."""
    min_item_likes: NonNegativeInt = 1
    """Items with fewer likes are scored by the cold model."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"cold": content_or("item_knn", data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        warm, cold = self.resolved(data).nested
        likes = np.diff(data.strengths_by_item.indptr)
        return Switch(
            fitter.fit(warm, data),
            fitter.fit(cold, data),
            (warm.kind, cold.kind),
            self.min_user_likes,
            np.flatnonzero(likes < self.min_item_likes),
        )
