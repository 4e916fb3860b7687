from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt
from scipy.special import softmax

from reco.arrays import Floats, Sparse, per_cell, row_sums, with_values
from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.scorers.segmented import Segmented

_FEWEST_MEMBERS = 20
_MOST_EVIDENCE = 15.0
_SMOOTHING = 0.2


class Segments(Model):
    """Users clustered by EM into a mixture of tastes, with a model for each segment.

    A taste is a distribution over items (Breese et al., 1998). An asker goes to the likeliest.
    """

    kind: Literal["segments"] = "segments"
    segments: PositiveInt = 8
    """At most. One with fewer than 20 members is dissolved."""
    model: AnyModel = Field(default_factory=lambda: as_model({"kind": "als", "factors": 16}))
    """What is fitted on each segment's events."""
    iterations: PositiveInt = 40
    """Rounds of EM."""
    seed: NonNegativeInt = 0
    """Of the users' random first segments."""

    def missing(self, data: Dataset) -> str | None:
        return self.model.missing(data)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        log_sizes, log_tastes = self._mixture(data.strengths)
        active = data.histories.like_counts > 0
        likelihoods = data.strengths @ log_tastes + log_sizes
        members = np.bincount(likelihoods[active].argmax(axis=1), minlength=self.segments)
        large = members >= min(_FEWEST_MEMBERS, members.max())
        kept = np.flatnonzero(large) if members.any() else np.array([0])
        of_event = likelihoods[:, kept].argmax(axis=1)[data.events.rows]
        parts = tuple(fitter.fit(self.model, data.where(of_event == n)) for n in range(len(kept)))
        return Segmented(log_sizes[kept], np.ascontiguousarray(log_tastes[:, kept]), parts)

    def _mixture(self, likes: Sparse) -> tuple[Floats, Floats]:
        # A long history would pin its user to the first segment that they happen to fall in.
        scales = np.minimum(_MOST_EVIDENCE / np.maximum(row_sums(likes), 1e-9), 1)
        likes = with_values(likes, likes.data * per_cell(likes, scales))
        active, overall = np.diff(likes.indptr) > 0, likes.sum(axis=0)[:, None] + 1e-3
        rng = np.random.default_rng(self.seed)
        shares = rng.dirichlet(np.full(self.segments, 5.0), likes.shape[0]).astype(np.float32)
        for _ in range(self.iterations):
            counts = likes.T @ shares + _SMOOTHING * overall / self.segments
            sizes = shares[active].sum(axis=0) + 1
            log_sizes, log_tastes = np.log(sizes / sizes.sum()), np.log(counts / counts.sum(axis=0))
            shares = softmax(likes @ log_tastes + log_sizes, axis=1).astype(np.float32)
        return log_sizes.astype(np.float32), log_tastes.astype(np.float32)
