"""Scores that are a dense linear map of the history."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reco.arrays import Floats, Ints, Sparse, parts_of, per_cell, sparse, transposed, with_values
from reco.core.reasons import Shares
from reco.core.scorer import NO_OPINION, Scorer
from reco.data.queries import Queries
from reco.executor import blocks_of
from reco.kernels.products import next_term, times_dense
from reco.scorers.products import multiply


@dataclass(frozen=True, eq=False)
class Linear(Scorer):
    @abstractmethod
    def apply(self, rows: Sparse) -> Floats: ...

    def score(self, queries: Queries) -> Floats:
        scores = self.apply(queries.histories.strengths)
        scores[np.abs(scores) < 1e-6] = NO_OPINION  # Rounding, where no path leads.
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        liked = query.histories.strengths
        apart = sparse(np.arange(liked.nnz + 1), liked.indices, liked.data, liked.shape[1])
        blocks = [self.apply(apart[rows])[:, items] for rows in blocks_of(liked.nnz, 128)]
        return [Shares("item", liked.indices, np.concatenate(blocks).T)]


@dataclass(frozen=True, eq=False)
class DenseWeights(Linear):
    """score = history @ left @ right, less what each item gives to itself."""

    left: Sparse
    right: Floats
    diagonal: Floats

    def apply(self, rows: Sparse) -> Floats:
        through = multiply(rows, self.left)
        scores: Floats
        if 16 * through.nnz > through.shape[0] * through.shape[1]:  # BLAS is that much faster.
            scores = through.toarray() @ self.right
        else:
            scores = times_dense(parts_of(through), self.right)
        own = per_cell(rows, np.arange(len(scores))), rows.indices
        scores[own] -= rows.data * self.diagonal[rows.indices]
        return scores


@dataclass(frozen=True, eq=False)
class Filter(Linear):
    """score = D^b (p(R'R) + V V') D^-b history, for the normalised graph R of likes."""

    graph: Sparse
    """Users by items."""
    coefficients: Floats
    """Of p, in Chebyshev polynomials of 2 R'R - 1."""
    smoothest: Floats
    """Items by R's leading singular vectors V, scaled by the root of their weight."""
    degrees: Floats
    """D^b, and zero for an item without likes."""

    def apply(self, rows: Sparse) -> Floats:
        degrees = self.degrees[rows.indices]
        signal = with_values(rows, rows.data * (degrees > 0) / np.maximum(degrees, 1e-9))
        scores = times_dense(parts_of(signal), self.smoothest) @ self.smoothest.T
        # The first step from a history is still sparse.
        step = 2 * multiply(multiply(signal, self._by_item), self.graph).toarray()
        first = signal.toarray()
        step -= first
        scores += self.coefficients[0] * first + self.coefficients[1] * step
        if len(self.coefficients) > 2:
            scores += self._later_terms(*(np.ascontiguousarray(term.T) for term in (first, step))).T
        scores *= self.degrees
        return scores

    def _later_terms(self, earlier: Floats, current: Floats) -> Floats:
        """As items by queries, so that a step along an edge is one vector operation."""
        total = np.zeros_like(current)
        for coefficient in self.coefficients[2:]:
            users = times_dense(parts_of(self.graph), current)
            image = times_dense(parts_of(self._by_item), users)
            next_term(image, current, earlier, total, coefficient)
            earlier, current = current, image
        return total

    @cached_property
    def _by_item(self) -> Sparse:
        return transposed(self.graph)
