"""What the two kNNs share: their settings, and their way to predict ratings."""

from typing import Annotated, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt, model_validator

from reco.arrays import transposed
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.scorers.biases import Biases
from reco.scorers.rating_neighbours import Prediction, RatingNeighbours
from reco.scorers.similarity import OF_LIKES, Name, Similarity, Weighting, row_means

_RATING_SHRINKAGE = 100.0


class Knn(Model):
    neighbours: PositiveInt
    similarity: Name | None = None
    """By default `cosine` for lists, and `baseline_pearson` for ratings."""
    weighting: Weighting | None = None
    """For `cosine`: counts what is shared with few for more."""
    shrinkage: Annotated[NonNegativeFloat | None, Search(0.5, 500.0, start=20)] = None
    """Draws similarities that rest on little evidence towards zero."""
    min_support: PositiveInt = 2
    """A similarity that rests on fewer shared users or items does not count."""
    prediction: Prediction = "baseline"
    """What a predicted rating starts from."""

    @model_validator(mode="after")
    def _check_weighting(self) -> Self:
        if self.weighting and self.similarity not in (None, "cosine"):
            raise ValueError("`weighting` goes with the similarity 'cosine'")
        return self

    def missing(self, data: Dataset) -> str | None:
        if self.similarity not in (None, *OF_LIKES) and not data.scale:
            return f"ratings for the similarity '{self.similarity}'"
        return None

    def measures(
        self, data: Dataset, fitter: Fitter, of_items: bool, usual_shrinkage: float
    ) -> tuple[Similarity, RatingNeighbours | None]:
        """The similarity for lists, and the predictor of ratings."""
        scale = data.scale
        biases = Biases.shared(data, fitter) if scale else None
        item_means = row_means(transposed(data.histories.rated)) if scale else np.zeros(0, "f")

        def similarity(name: Name) -> Similarity:
            usual = usual_shrinkage if name in OF_LIKES else _RATING_SHRINKAGE
            return Similarity(
                name,
                of_items,
                usual if self.shrinkage is None else self.shrinkage,
                self.min_support,
                self.weighting if name == "cosine" else None,
                biases,
                (scale.low + scale.high) / 2 if scale else 0.0,
                item_means,
            ).weighted_for(data.histories)

        for_lists = similarity(self.similarity or "cosine")
        if biases is None:
            return for_lists, None
        for_ratings = for_lists if self.similarity else similarity("baseline_pearson")
        ratings = RatingNeighbours(for_ratings, self.prediction, self.neighbours, data.histories)
        return for_lists, ratings
