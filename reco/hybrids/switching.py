from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.scorers.switch import Switch


class Switching(Model):
    """One model where enough is known of the user and the item, another elsewhere (Burke, 2002)."""

    kind: Literal["switching"] = "switching"
    warm: AnyModel = Field(default_factory=lambda: as_model("als"))
    cold: AnyModel | None = None
    """By default `tfidf`, or `item_knn` when there is no item text."""
    min_user_likes: NonNegativeInt = 3
    """Askers with fewer likes get the cold model."""
    min_item_likes: NonNegativeInt = 1
    """Items with fewer likes are scored by the cold model."""

    def missing(self, data: Dataset) -> str | None:
        return self.warm.missing(data) or self._cold(data).missing(data)

    def resolved(self, data: Dataset) -> Self:
        parts = {"warm": self.warm.resolved(data), "cold": self._cold(data).resolved(data)}
        return self.model_copy(update=parts)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        likes = np.diff(data.strengths_by_item.indptr)
        return Switch(
            fitter.fit(self.warm, data),
            fitter.fit(self._cold(data), data),
            self.min_user_likes,
            np.flatnonzero(likes < self.min_item_likes),
        )

    def _cold(self, data: Dataset) -> Model:
        content = as_model("tfidf")
        return self.cold or (as_model("item_knn") if content.missing(data) else content)
