from typing import Annotated, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.linalg import lapack
from scipy.sparse import coo_array, vstack

from reco.arrays import (
    Floats,
    Ints,
    Sparse,
    as_sparse,
    row_norms,
    sparse,
    sparse_where,
    starts_of,
    transposed,
)
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.executor import map_blocks
from reco.kernels.similarity import RATIO, Measure
from reco.models.sizes import neighbour_bytes
from reco.scorers.item_item import ItemItem
from reco.scorers.linear import DenseWeights
from reco.scorers.products import multiply
from reco.scorers.similarity import all_nearest

_BLOCK = 600
"""Neighbours in a block."""
_SOLVED = 60
"""A block solves for its nearest quarter, or else for so many."""
_KEPT = 200
"""Weights of each solved item."""


class Ease(Model):
    """Item weights B = I - P / diag(P), with P = (X'X + l2 I)^-1 (Steck, 2019).

    It is solved exactly, among users if they are fewer, or else in blocks of related items.
    """

    kind: Literal["ease"] = "ease"
    l2: Annotated[PositiveFloat, Search(5.0, 5000.0)] = 200.0
    """The ridge. A larger one gives smaller weights, which follow popularity more."""
    rarity: Annotated[NonNegativeFloat, Search(0.0, 0.5)] = 0.0
    """Scores are divided by this power of an item's popularity."""
    memory: PositiveInt = 1024
    """The MiB that exact weights may take."""

    def seconds(self, data: Dataset) -> float:
        side = min(len(data.users), len(data.items))
        exact = self._has_room(side, data)
        return (side**3 / 1e11 if exact else len(data.items) / 5e3) + len(data) / 1e5

    def bytes_needed(self, data: Dataset) -> float:
        side, in_blocks = min(len(data.users), len(data.items)), _BLOCK + _KEPT
        exact = self._has_room(side, data)
        own = 16 * side * len(data.items) if exact else neighbour_bytes(data, in_blocks)
        return super().bytes_needed(data) + own

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        usual = max(data.strengths.data.mean(), 1) if data.strengths.nnz else 1
        likes = data.strengths * np.float32(1 / usual)
        by_item = transposed(likes)
        users, items = (np.flatnonzero(np.diff(side.indptr)) for side in (likes, by_item))
        scales = (np.maximum(row_norms(by_item), 1e-3) ** (-2 * self.rarity)).astype(np.float32)
        if not self._has_room(min(len(users), len(items)), data):
            return ItemItem(self._in_blocks(likes, by_item, scales))

        rows = likes[users] if len(users) < len(items) else by_item[items]
        gram = fitter.shared("gram", data.fingerprint, lambda: _gram(rows))
        inverse = _inverse(gram, self.l2)
        if len(users) < len(items):
            # By Woodbury's identity, l2 P = I - X' (X X' + l2 I)^-1 X.
            left = transposed(rows)
            right = np.ascontiguousarray((left @ inverse).T)
            own = np.asarray(rows.multiply(right).sum(axis=0), np.float32)
            scales /= np.maximum(1 - own, 1e-6)
            right *= scales
            return DenseWeights(left, right, own * scales)
        right = np.zeros((len(items), len(data.items)), np.float32)
        right[:, items] = _weights(inverse) * scales[items]
        picks = np.diff(by_item.indptr) > 0
        left = sparse(starts_of(picks), np.arange(len(items)), np.ones(len(items)), len(items))
        return DenseWeights(left, right, np.zeros(len(data.items), np.float32))

    def _has_room(self, side: int, data: Dataset) -> bool:
        """For exact weights of so many rows."""
        return 4 * side * len(data.items) <= self.memory << 20

    def _in_blocks(self, likes: Sparse, by_item: Sparse, scales: Floats) -> Sparse:
        """Each item's weights come from a small exact problem among its neighbours."""
        blocks = _blocks(likes, by_item)

        def solve(one: slice) -> Sparse:
            members, solved = blocks[one.start]
            weights = _weights(_inverse(_gram(by_item[members]), self.l2))[:, solved].T
            strongest = np.argsort(-np.abs(weights), axis=1)[:, :_KEPT]
            values = np.take_along_axis(weights, strongest, 1) * scales[members[solved], None]
            return sparse_where(values != 0, members[strongest], values, len(scales))

        targets = np.concatenate([members[solved] for members, solved in blocks])
        stacked = vstack(map_blocks(solve, len(blocks), 1), "coo")
        return as_sparse(
            coo_array((stacked.data, (stacked.col, targets[stacked.row])), (len(scales),) * 2)
        )


def _blocks(likes: Sparse, by_item: Sparse) -> list[tuple[Ints, Ints]]:
    """From the most liked item down: its neighbours, and the nearest of them yet to be solved."""
    norms = row_norms(by_item)
    measure = Measure(RATIO, norms, norms, 1.0, np.zeros_like(norms), False)
    near, open_items = all_nearest(by_item, likes, measure, _BLOCK), norms > 0
    blocks: list[tuple[Ints, Ints]] = []
    for seed in np.argsort(-norms, kind="stable"):
        if open_items[seed]:
            members = np.append(seed, near.indices[near.indptr[seed] : near.indptr[seed + 1]])
            solved = np.flatnonzero(open_items[members[: max(len(members) // 4, _SOLVED)]])
            open_items[members[solved]] = False
            blocks.append((members, solved))
    return blocks


def _gram(rows: Sparse) -> Floats:
    columns = transposed(rows)
    return np.concatenate(
        map_blocks(lambda block: multiply(rows[block], columns).toarray(), rows.shape[0], 1024)
    )


def _inverse(gram: Floats, l2: float) -> Floats:
    if not len(gram):
        return gram
    system = gram.copy()
    system[np.diag_indices(len(gram))] += max(l2, 1e-6 * gram.max())
    # Its transpose is the same matrix, in the layout that LAPACK works on in place.
    inverse = lapack.spotri(lapack.spotrf(system.T, overwrite_a=True)[0], overwrite_c=True)[0].T
    inverse += np.tril(inverse, -1).T
    return np.asarray(inverse)


def _weights(inverse: Floats) -> Floats:
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse
