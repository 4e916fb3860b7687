"""Scores from what items are about: their terms, their vectors, and rules between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reco.arrays import (
    Bools,
    Floats,
    Ints,
    Sparse,
    per_cell,
    present,
    row_sums,
    transposed,
    with_values,
)
from reco.core.reasons import Kind, Shares
from reco.core.scorer import NO_OPINION, Scorer, Scores
from reco.data.queries import Queries
from reco.scorers.products import multiply


@dataclass(frozen=True, eq=False)
class Content(Scorer):
    """score(i) = sum over the history's items j of strength(j) * features[j] . features[i].

    It goes through the asker's profile of terms, so no items-by-items matrix is ever built.
    """

    features: Sparse
    """Items by terms."""
    terms: "pd.Index[str]"

    def profiles(self, queries: Queries) -> Sparse:
        return multiply(queries.histories.strengths, self.features)

    def score(self, queries: Queries) -> Scores:
        return multiply(self.profiles(queries), self._items_by_term)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        return [_by_term("term", self.profiles(query), self.features, self.terms, items)]

    @cached_property
    def _items_by_term(self) -> Sparse:
        return transposed(self.features)


@dataclass(frozen=True, eq=False)
class Knowledge(Content):
    """score(i) = the mean likeness of i to the history, plus the weight of each rule that fires.

    Likeness is at most one, so an item that a rule calls for comes before all others.
    """

    triggers: Sparse
    """Items by rules."""
    outcomes: Sparse
    """Items by rules, holding the rule's weight."""
    rules: "pd.Index[str]"
    fits: Bools

    def profiles(self, queries: Queries) -> Sparse:
        sums, likes = super().profiles(queries), row_sums(queries.histories.strengths)
        return with_values(sums, sums.data / per_cell(sums, likes))

    def score(self, queries: Queries) -> Scores:
        alike = super().score(queries)
        if not len(self.rules):
            return alike
        return alike + multiply(self._fired(queries), self._items_by_rule)

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        fired = _by_term("rule", self._fired(query), self.outcomes, self.rules, items)
        return [*super().explain(query, items), fired]

    @cached_property
    def eligible(self) -> Bools:
        return self.fits

    def _fired(self, queries: Queries) -> Sparse:
        return present(multiply(queries.histories.strengths, self.triggers))

    @cached_property
    def _items_by_rule(self) -> Sparse:
        return transposed(self.outcomes)


@dataclass(frozen=True, eq=False)
class Vectors(Scorer):
    """score(i) = sum over the history's items j of strength(j) * vectors[j] . vectors[i]."""

    vectors: Floats
    """Of length one, or zero for an item that has none."""

    def profiles(self, queries: Queries) -> Floats:
        return np.asarray(queries.histories.strengths @ self.vectors)

    def score(self, queries: Queries) -> Scores:
        scores = self.profiles(queries) @ self.vectors.T
        scores[scores == 0] = NO_OPINION
        return scores

    def explain(self, query: Queries, items: Ints) -> list[Shares]:
        liked = query.histories.strengths
        cosines = self.vectors[items] @ self.vectors[liked.indices].T
        return [Shares("item", liked.indices, cosines * liked.data)]


def _by_term(
    kind: Kind, profile: Sparse, features: Sparse, names: "pd.Index[str]", items: Ints
) -> Shares:
    theirs = features[items]
    shared = np.intersect1d(profile.indices, theirs.indices)
    amounts = theirs[:, shared].toarray() * profile[:, shared].toarray()
    return Shares(kind, list(names.take(shared)), amounts)
