from typing import Annotated, Literal

import numpy as np
from numpy.polynomial import chebyshev
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from reco.arrays import Floats, Sparse, per_cell, row_block, row_sums, transposed, with_values
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.executor import map_blocks
from reco.kernels.products import times_dense
from reco.models.sizes import factor_bytes
from reco.scorers.linear import Filter

_LARGEST_RANK = 384
_POWER_STEPS = 8


class GraphFilter(Model):
    """A history smoothed over the graph of likes, with no training (Shen et al., 2021).

    The filter is a polynomial with a plateau, plus the smoothest components (Kim et al., 2025).
    """

    kind: Literal["graph_filter"] = "graph_filter"
    flatness: Annotated[PositiveFloat, Search(1, 4)] = 1
    """Of the plateau. At 1 the filter is one plain step over the graph."""
    order: Annotated[int, Field(gt=0, le=32)] = 8
    """The degree of the polynomial, unless `flatness` is 1. Each walks the graph once more."""
    rank: Annotated[NonNegativeInt, Search(8, _LARGEST_RANK)] = 128
    """How many of the smoothest components pass."""
    smooth_weight: Annotated[NonNegativeFloat, Search(0.0, 0.8)] = 0.2
    """How much the smoothest components add to the polynomial."""
    beta: Annotated[NonNegativeFloat, Search(0.0, 0.6)] = 0.35
    """The power of items' degrees, by which the signal is scaled down before and up after."""
    seed: NonNegativeInt = 0
    """Of the search for the smoothest components."""

    def untuned(self, data: Dataset) -> tuple[str, ...]:
        # A plateau walks the whole graph several times for each request.
        return ("flatness",) if len(data) > 1_000_000 else ()

    def seconds(self, data: Dataset) -> float:
        return len(data) / 5e4

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + factor_bytes(data, max(self.rank, _LARGEST_RANK))

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        likes = data.strengths
        user_degrees, degrees = per_cell(likes, row_sums(likes)), row_sums(data.strengths_by_item)
        graph = with_values(likes, likes.data / np.sqrt(user_degrees * degrees[likes.indices]))
        rank = max(self.rank, _LARGEST_RANK)
        vectors = fitter.shared(
            "spectrum",
            (data.fingerprint, rank, self.seed),
            lambda: _smoothest(graph, rank, self.seed),
        )
        order = 1 if self.flatness == 1 else self.order
        nodes = chebyshev.chebpts1(order + 1)
        plateau = (1 + np.sign(nodes) * np.abs(nodes) ** self.flatness) / 2
        coefficients = chebyshev.chebfit(nodes, plateau, order)
        return Filter(
            graph,
            coefficients.astype(np.float32),
            vectors[:, : self.rank] * np.float32(np.sqrt(self.smooth_weight)),
            (degrees > 0) * degrees ** np.float32(self.beta),
        )


def _smoothest(graph: Sparse, rank: int, seed: int) -> Floats:
    """Leading right singular vectors, by subspace iteration."""
    by_item = transposed(graph)

    def times(matrix: Sparse, dense: Floats) -> Floats:
        dense = np.ascontiguousarray(dense, np.float32)
        return np.concatenate(
            map_blocks(lambda b: times_dense(row_block(matrix, b), dense), matrix.shape[0], 4096)
        )

    size = min(rank + rank // 4, *graph.shape)
    basis = np.random.default_rng(seed).standard_normal((graph.shape[1], size), np.float32)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(times(by_item, times(graph, times(by_item, times(graph, basis)))))
    image = times(graph, basis)
    values, turns = np.linalg.eigh(image.T @ image)
    return np.ascontiguousarray(basis @ turns[:, values > 1e-4][:, ::-1][:, :rank])


def _orthonormal(basis: Floats) -> Floats:
    """From the eigenvectors of its small Gram matrix. Directions that have died out are dropped."""
    values, turns = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    alive = values > 1e-6 * values.max(initial=0)
    return np.asarray(basis @ (turns[:, alive] / np.sqrt(values[alive])).astype(np.float32))
