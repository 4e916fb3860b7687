from typing import Any, Literal

from pydantic import Field, PositiveInt

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.hybrids.hybrid import Hybrid, content_or
from reco.scorers.ordered import Refined


class Cascade(Hybrid):
    """One model ranks coarsely, and another refines it but never overturns it (Burke, 2002)."""

    kind: Literal["cascade"] = "cascade"
    first: AnyModel = Field(default_factory=lambda: as_model("als"))
    """The model whose ranking is cut into tiers."""
    second: AnyModel | None = None
    """By default `tfidf`, or `item_knn` when there is no item text."""
    tier: PositiveInt = 10
    """This many neighbours in the first's ranking count as tied, for the second to order."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"second": content_or("item_knn", data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        first, second = self.resolved(data).nested
        scorers = fitter.fit(first, data), fitter.fit(second, data)
        return Refined(*scorers, (first.kind, second.kind), self.tier)
