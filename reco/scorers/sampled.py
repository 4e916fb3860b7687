"""Ratings as the mean over many draws of latent factors."""

from dataclasses import dataclass

import numpy as np

from reco.arrays import Floats, Sparse, parts_of, unit_rows, with_values
from reco.data.histories import Histories
from reco.kernels.gibbs import draw_rows, gather_evidence
from reco.kernels.products import times_dense
from reco.scorers.factors import RatingVectors


@dataclass(frozen=True, eq=False)
class SampledFactors(RatingVectors):
    """The asker's vector is their posterior mean under each draw, end to end.

    Each array has one entry per draw.
    """

    items: Floats
    effects: Floats
    """How having taken an item moves a user's prior."""
    centres: Floats
    precisions: Floats
    noises: Floats
    mean: float
    spread: float

    def solve(self, histories: Histories) -> Floats:
        rated, taken = standard_ratings(histories, self.mean, self.spread), taken_items(histories)
        still = np.zeros((len(histories), self.items.shape[2]), np.float32)
        evidence = np.empty((*still.shape, still.shape[1]), np.float32), still.copy()
        vectors = []
        for n, noise in enumerate(self.noises):
            priors = times_dense(parts_of(taken), self.effects[n]) + self.centres[n]
            gather_evidence(parts_of(rated), np.full(rated.nnz, noise), self.items[n], *evidence)
            vectors.append(draw_rows(evidence, priors, self.precisions[n], still))
        return np.hstack(vectors) * (np.diff(rated.indptr) > 0)[:, None]


def standard_ratings(histories: Histories, mean: float, spread: float) -> Sparse:
    return with_values(histories.rated, (histories.rated.data - mean) / spread)


def taken_items(histories: Histories) -> Sparse:
    """Which items a user chose says something of them, whatever they thought of each."""
    count = len(histories.items)
    return unit_rows(histories.matrix(np.ones(count), np.ones(count, bool)))
