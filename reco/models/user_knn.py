from typing import Annotated, Literal

from pydantic import PositiveInt

from reco.arrays import transposed
from reco.core.fitter import Fitter
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.models.knn import Knn
from reco.scorers.neighbours import Neighbours


class UserKnn(Knn):
    """The likes of the users whose histories are nearest to the asker's (Herlocker et al., 1999).

    Neighbours are found when a list is asked for.
    """

    kind: Literal["user_knn"] = "user_knn"
    neighbours: Annotated[PositiveInt, Search(10, 400)] = 50
    """How many similar users speak for each asker."""

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        similarity, ratings = self.measures(data, fitter, of_items=False, usual_shrinkage=10.0)
        rows, count = similarity.rows(data.histories), min(self.neighbours, len(data.users))
        sizes = similarity.sizes(rows)
        return Neighbours(data.strengths, similarity, transposed(rows), sizes, count, ratings)
