from dataclasses import dataclass
from functools import partial
from math import sqrt
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from reco.arrays import Floats, Sparse, SparseParts, lined, padded, row_block, starts_of
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.executor import block_size, blocks_of, in_parallel, one_blas_thread, spread
from reco.kernels.factors import Ridges, solve_rows
from reco.models.als import confidence_per_strength, connected_items, noise_level
from reco.models.sizes import Size, factor_bytes
from reco.scorers.factors import Factors, confidences


class Ials(Model):
    """As `als`, with a ridge that grows with a user's or an item's likes (Rendle et al., 2022).

    The ridge is regularization * (alpha * its likes + the size of the other side), which is the
    weight of all its cells. Our own kernel does the training.
    """

    spreads = True

    kind: Literal["ials"] = "ials"
    factors: Annotated[Size, Search(16, 192)] = 64
    """The length of each latent vector."""
    iterations: PositiveInt = 6
    """How many times the users' vectors and then the items' are solved."""
    regularization: Annotated[PositiveFloat | None, Search(1e-4, 0.3, start=0.01)] = None
    """By default it follows the data's density, as for `als`."""
    alpha: Annotated[PositiveFloat, Search(0.5, 50.0)] = 5.0
    """How much more a like counts than its absence."""
    steps: PositiveInt = 2
    """Of conjugate gradient, for each vector in each iteration."""
    seed: NonNegativeInt = 0
    """Of the random starting vectors."""

    def seconds(self, data: Dataset) -> float:
        return len(data) / 2e6

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + 2 * factor_bytes(data, self.factors)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        rng = np.random.default_rng(self.seed)
        confidence = confidence_per_strength(data, self.alpha)
        ridge = self.ridge(data)
        by_user = _blocks(data.strengths, confidence, ridge, self.alpha)
        by_item = _blocks(data.strengths_by_item, confidence, ridge, self.alpha)
        users = np.zeros((len(data.users), self.factors), np.float32)
        items = rng.random((len(data.items), self.factors), np.float32)
        items -= 0.5
        items *= sqrt(12 * ridge / self.factors)
        with one_blas_thread():
            solved = [_Solved.of(items[block.rows]) for block in by_item]
            for _ in range(self.iterations):
                solved, items = _half_step(by_user, users, solved, self.steps)
                solved, users = _half_step(by_item, items, solved, self.steps)
            factors = np.concatenate([part.vectors for part in solved])
            factors *= connected_items(data)[:, None]
            return Factors.of(factors, ridge * len(items), confidence, data, ridge * self.alpha)

    def ridge(self, data: Dataset) -> float:
        if self.regularization:
            return self.regularization
        cells = len(data.users) * len(data.items)
        usual_weight = (cells + self.alpha * data.strengths.nnz) / sqrt(cells or 1)
        return 0.3 * (1 + self.alpha) * noise_level(data) / (usual_weight or 1)


@dataclass(frozen=True, eq=False)
class _Block:
    """Some users' or items' likes. On a cluster it stays with a worker between iterations."""

    rows: slice
    weights: SparseParts
    targets: Floats
    ridges: Floats


class _Solved(NamedTuple):
    """A block's vectors, with their Gram matrix, taken while they are still in the cache."""

    vectors: Floats
    gram: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        return cls(vectors, vectors.T @ vectors)


def _blocks(likes: Sparse, confidence: float, ridge: float, alpha: float) -> list[_Block]:
    weights, targets = confidences(likes, confidence)
    (count, others), starts = likes.shape, likes.indptr
    ridges = (ridge * (alpha * np.diff(starts) + others)).astype(np.float32)
    return [
        _Block(
            rows,
            row_block(weights, rows),
            targets[starts[rows.start] : starts[rows.stop]],
            ridges[rows],
        )
        for rows in blocks_of(count, block_size(count, 4096))
    ]


def _half_step(
    blocks: list[_Block], vectors: Floats, others: list[_Solved], steps: int
) -> tuple[list[_Solved], Floats]:
    """Gives both sides turned to where the others' Gram matrix is diagonal.

    That changes no score, and spares each step of each row a product with that matrix.
    """
    eigenvalues, axes = np.linalg.eigh(np.sum([part.gram for part in others], 0, np.float64))
    starts = starts_of(np.array([len(part.vectors) for part in others]))
    axes, turned = padded(axes), lined(starts[-1], len(axes))
    places = zip(others, np.split(turned, starts[1:-1]), strict=True)
    in_parallel(*(partial(np.matmul, part.vectors, axes, place) for part, place in places))
    parts = [(block, vectors[block.rows]) for block in blocks]
    diagonal = padded(np.maximum(eigenvalues, 0)[None])[0]
    return spread(_solve, parts, turned, axes, diagonal, steps), turned[:, : len(axes)]


def _solve(
    block: _Block, start: Floats, others: Floats, axes: Floats, diagonal: Floats, steps: int
) -> _Solved:
    vectors, ridges = start @ axes, Ridges(diagonal, np.ones_like(diagonal), block.ridges)
    solve_rows(block.weights, block.targets, ridges, others, vectors, steps)
    return _Solved.of(vectors[:, : len(axes)])
