from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from reco.core.fitter import Fitter
from reco.core.model import AnyModel
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.splits import split
from reco.hybrids.blend_weights import learn_weights
from reco.hybrids.hybrid import Hybrid, possible
from reco.scorers.blend import Blend

_DEFAULT_PARTS = ("item_knn", "user_knn", "als", "tfidf")


class Weighted(Hybrid):
    """A weighted sum of the parts' z-scores (Burke, 2002).

    The weights are learned on held-out events that the parts, fitted for that purpose, never saw.
    """

    kind: Literal["weighted"] = "weighted"
    parts: Annotated[tuple[AnyModel, ...], Field(min_length=1)] | None = None
    """By default `item_knn`, `user_knn`, `als` and, given item text, `tfidf`."""
    weights: tuple[NonNegativeFloat, ...] | None = None
    """One per part, in place of learned ones."""
    seed: NonNegativeInt = 0
    """Of the random search for the weights."""

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.parts or ()):
            raise ValueError("`weights` needs `parts`, and one weight for each")
        if self.weights is not None and not any(self.weights):
            raise ValueError("At least one weight must be above zero")
        return self

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"parts": possible(_DEFAULT_PARTS, data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        parts, weights = self.resolved(data).nested, self.weights
        if weights is None:
            inner = split(data).test
            weights = learn_weights([fitter.fit(p, inner.past) for p in parts], inner, self.seed)
        used = [n for n, weight in enumerate(weights) if weight > 0 or parts[n].binds]
        return Blend(
            tuple(fitter.fit(parts[n], data) for n in used),
            tuple(parts[n].kind for n in used),
            tuple(weights[n] for n in used),
        )
