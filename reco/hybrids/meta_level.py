from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from reco.arrays import Floats, unit_rows, unit_vectors
from reco.core.fitter import Fitter
from reco.core.model import AnyModel
from reco.core.ranking import block_rows
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.queries import Queries
from reco.executor import map_blocks, one_blas_thread
from reco.hybrids.hybrid import Hybrid, content_or
from reco.scorers.neighbours import ProfileNeighbours

_SAMPLE_CELLS = 2**25


class MetaLevel(Hybrid):
    """The model that one learns of each user is the input of another (Burke, 2002).

    Users are compared by the source's profiles of them, so they can be neighbours without having
    an item in common (Pazzani, 1999). The nearest ones' likes make the list.
    """

    kind: Literal["meta_level"] = "meta_level"
    source: AnyModel | None = None
    """By default `tfidf`, or `als` when there is no item text."""
    neighbours: PositiveInt = 50
    """How many similar users speak for each asker."""
    dimensions: PositiveInt = 128
    """Profiles are reduced to this many, by SVD."""
    seed: NonNegativeInt = 0
    """Of the randomised SVD."""

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"source": content_or("als", data)}

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        source = fitter.fit(self.resolved(data).nested[0], data)
        everyone = Queries.of_users(data, np.arange(len(data.users)))
        axes = self._axes(source, everyone)

        def reduced(rows: slice) -> Floats:
            return unit_vectors(source.profiles(everyone.block(rows)) @ axes)

        profiles = np.concatenate(map_blocks(reduced, len(everyone), block_rows(everyone)))
        count = min(self.neighbours, len(data.users))
        return ProfileNeighbours(data.strengths, source, axes, profiles, count)

    def _axes(self, source: Scorer, everyone: Queries) -> Floats:
        from sklearn.utils.extmath import randomized_svd

        # Users are in the order of their hashes, so the first are a fair sample.
        count = min(_SAMPLE_CELLS // everyone.histories.item_count + self.dimensions, 5000)
        sample = source.profiles(everyone.take(np.flatnonzero(everyone.histories.lengths)[:count]))
        if min(sample.shape) == 0:
            return np.zeros((sample.shape[1], 1), np.float32)
        sample = unit_vectors(sample) if isinstance(sample, np.ndarray) else unit_rows(sample)
        with one_blas_thread():  # So that the result is the same on any machine.
            axes = randomized_svd(sample, self.dimensions, n_iter=2, random_state=self.seed)[2]
        return np.ascontiguousarray(axes.T, np.float32)
