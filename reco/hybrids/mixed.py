from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from reco.core.fitter import Fitter
from reco.core.model import AnyModel
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.hybrids.hybrid import Hybrid, possible
from reco.scorers.ordered import Interleaved


class Mixed(Hybrid):
    """Several models' lists side by side in one, each with its share of the slots (Burke, 2002)."""

    kind: Literal["mixed"] = "mixed"
    parts: Annotated[tuple[AnyModel, ...], Field(min_length=1)] | None = None
    """By default `als`, `item_knn` and, given item text, `tfidf`."""
    shares: tuple[PositiveFloat, ...] | None = None
    """One per part. By default they are equal."""

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.shares is not None and len(self.shares) != len(self.parts or ()):
            raise ValueError("`shares` needs `parts`, and one share for each")
        return self

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"parts": possible(["als", "item_knn", "tfidf"], data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        parts = self.resolved(data).nested
        # Of equal shares the earlier part's is a hair larger, which settles whose turn it is.
        shares = [
            share * (1 - 1e-4 * n) for n, share in enumerate(self.shares or [1.0] * len(parts))
        ]
        scorers = tuple(fitter.fit(part, data) for part in parts)
        return Interleaved(scorers, tuple(part.kind for part in parts), tuple(shares))
