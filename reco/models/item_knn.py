from typing import Annotated, Literal

from pydantic import PositiveInt

from reco.arrays import transposed
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.models.knn import Knn
from reco.models.sizes import neighbour_bytes
from reco.scorers.item_item import ItemItem
from reco.scorers.similarity import all_nearest


class ItemKnn(Knn):
    """weights[j, i] = similarity(j, i) for j's nearest items i (Sarwar et al., 2001)."""

    spreads = True

    kind: Literal["item_knn"] = "item_knn"
    neighbours: Annotated[PositiveInt, Search(20, 600)] = 100
    """How many similar items each item keeps."""

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + neighbour_bytes(data, self.neighbours)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        similarity, ratings = self.measures(data, fitter, of_items=True, usual_shrinkage=20.0)
        if similarity.name == "cosine" and not self.weighting:
            rows, columns = data.strengths_by_item, data.strengths
        else:
            rows = similarity.rows(data.histories)
            columns = transposed(rows)
        weights = all_nearest(rows, columns, similarity.measure(rows), self.neighbours)
        return ItemItem(weights, ratings)
