from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, as_model
from reco.core.ranking import block_rows
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.executor import map_blocks
from reco.hybrids.hybrid import Hybrid, content_or
from reco.scorers.augmented import Augmented, filled_out


class FeatureAugmentation(Hybrid):
    """One model's output becomes part of another's input (Burke, 2002; Melville et al., 2002).

    The source's best items join each history as faint likes, in training and in every request.
    """

    kind: Literal["feature_augmentation"] = "feature_augmentation"
    source: AnyModel | None = None
    """By default `tfidf`, or `item_knn` when there is no item text."""
    model: AnyModel = Field(default_factory=lambda: as_model("als"))
    """What is fitted on the filled-out histories, and makes the lists."""
    added: PositiveInt = 5
    """How many items join each history."""
    weight: PositiveFloat = 0.3
    """Of each, where a real event has one."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"source": content_or("item_knn", data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        source = fitter.fit(self.resolved(data).nested[0], data)
        everyone = Queries.of_users(data, np.arange(len(data.users)))

        def fill(rows: slice) -> Histories:
            return filled_out(source, everyone.block(rows), self.added, self.weight)

        filled = Histories.stacked(map_blocks(fill, len(everyone), block_rows(everyone)))
        scorer = fitter.fit(self.model, data.with_events(filled))
        return Augmented(source, scorer, self.added, self.weight)
