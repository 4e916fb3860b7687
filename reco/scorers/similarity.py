"""How alike two items or two users are: what is compared, and by which formula."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from reco.arrays import (
    Floats,
    Ints,
    Sparse,
    SparseParts,
    compact_parts_of,
    per_cell,
    present,
    row_block,
    row_norms,
    row_sums,
    sparse_where,
    transposed,
    with_values,
)
from reco.core.scorer import Fitted
from reco.data.histories import Histories
from reco.executor import blocks_of, spread
from reco.kernels import similarity as kernels
from reco.scorers.biases import Biases

Name: TypeAlias = Literal[
    "cosine",
    "jaccard",
    "agreement",
    "pearson",
    "adjusted_cosine",
    "constrained_pearson",
    "baseline_pearson",
    "rating_cosine",
    "msd",
    "euclidean",
]
Weighting: TypeAlias = Literal["tfidf", "bm25"]

OF_LIKES = ("cosine", "jaccard", "agreement")

_FORMULAS = {
    "cosine": kernels.RATIO,
    "jaccard": kernels.OVERLAP,
    "agreement": kernels.OVERLAP,
    "pearson": kernels.PEARSON,
    "msd": kernels.MSD,
    "euclidean": kernels.EUCLIDEAN,
}
_BM25_SATURATION, _BM25_LENGTH = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Similarity(Fitted):
    name: Name
    of_items: bool
    shrinkage: float
    min_support: int
    weighting: Weighting | None
    biases: Biases | None
    midpoint: float
    """Of the rating scale."""
    item_means: Floats
    rarities: "Floats | None" = None
    """Inverse frequencies, of users when items are compared, and else of items."""
    usual_length: float = 1.0

    def weighted_for(self, histories: Histories) -> Self:
        """With the frequencies that a weighting needs, taken from these histories."""
        if self.weighting is None:
            return self
        rows = transposed(histories.strengths) if self.of_items else histories.strengths
        lengths = row_sums(rows)
        active = max(int(np.count_nonzero(lengths)), 1)
        rarities = np.log1p(active / (1 + np.bincount(rows.indices, minlength=rows.shape[1])))
        usual = float(lengths.sum()) / active or 1.0
        return replace(self, rarities=rarities.astype(np.float32), usual_length=usual)

    def rows(self, histories: Histories) -> Sparse:
        """What is compared: a row for each item, or for each history."""
        values = self._values(histories)
        rows = transposed(values) if self.of_items else values
        if self.rarities is None:
            return rows
        counts = rows.data
        if self.weighting == "bm25":
            lengths = 1 - _BM25_LENGTH + _BM25_LENGTH * row_sums(rows) / self.usual_length
            damping = _BM25_SATURATION * per_cell(rows, lengths)
            counts = counts * (1 + _BM25_SATURATION) / (counts + damping)
        # Scaled to about one, so that a given shrinkage means the same with any weighting.
        return with_values(rows, counts * self.rarities[rows.indices] / self.rarities.mean())

    def sizes(self, rows: Sparse) -> Floats:
        return row_norms(rows) if self.name == "cosine" else row_sums(present(rows))

    def measure(self, rows: Sparse, right_sizes: "Floats | None" = None) -> kernels.Measure:
        """Between these rows and others of the given sizes, by default themselves."""
        formula, sizes = _FORMULAS.get(self.name, kernels.COSINE), self.sizes(rows)
        supports = np.full(len(sizes), self.min_support, np.float32)
        if not self.of_items:  # A newcomer's first event must be enough to find neighbours.
            supports = np.minimum(supports, np.diff(rows.indptr), dtype=np.float32)
        counted = formula != kernels.RATIO or self.min_support > 1
        right_sizes = sizes if right_sizes is None else right_sizes
        return kernels.Measure(
            formula, sizes, right_sizes, self.shrinkage, supports * counted, counted
        )

    def _values(self, histories: Histories) -> Sparse:
        if self.name == "cosine":
            return histories.strengths
        if self.name == "jaccard":
            return present(histories.strengths)
        if self.name == "agreement":
            return histories.matrix(histories.liked * 2.0 - 1, np.ones(len(histories.items), bool))
        rated = histories.rated
        if self.name == "baseline_pearson" and self.biases:
            return self.biases.residuals(histories)
        if self.name == "adjusted_cosine":
            by_user = per_cell(rated, row_means(rated))
            means = by_user if self.of_items else self.item_means[rated.indices]
            return with_values(rated, rated.data - means)
        if self.name == "rating_cosine":
            return rated
        # The other formulas ignore a shift, and small numbers keep their sums exact.
        return with_values(rated, rated.data - self.midpoint)


def row_means(matrix: Sparse) -> Floats:
    return (row_sums(matrix) / np.maximum(np.diff(matrix.indptr), 1)).astype(np.float32)


def all_nearest(rows: Sparse, columns: Sparse, measure: kernels.Measure, count: int) -> Sparse:
    """Each row's similarity with its nearest other rows. `columns` is `rows` transposed."""
    values = rows.data
    if measure.counted and measure.formula == kernels.RATIO and len(values) and np.ptp(values) == 0:
        # Where all cells are equal, a sum of products tells the count, which saves a pass.
        supports = (measure.supports - np.float32(0.5)) * values[0] ** 2
        measure = measure._replace(supports=supports, counted=False)
    parts = [(block, row_block(rows, block)) for block in blocks_of(rows.shape[0], 256)]
    shared = compact_parts_of(columns), measure, min(count, rows.shape[0])
    found, scores = map(np.concatenate, zip(*spread(_nearest, parts, *shared), strict=True))
    return sparse_where(found >= 0, found, scores, rows.shape[0])


def _nearest(
    block: slice, left: SparseParts, right: SparseParts, measure: kernels.Measure, count: int
) -> tuple[Ints, Floats]:
    own = np.arange(block.start, block.stop, dtype=np.int32)
    return kernels.nearest(left, right, measure.of_rows(block), own, count)
