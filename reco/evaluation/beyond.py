"""What lists are like, apart from their hits."""

from math import nan, sqrt

import numpy as np
import pandas as pd

from reco.arrays import Floats, Ints, Sparse, row_norms, row_sums, sparse_where
from reco.core.ranking import block_rows
from reco.core.scorer import NO_OPINION, as_dense
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.evaluation.estimates import UNKNOWN, Estimate, mean
from reco.executor import map_blocks
from reco.kernels.areas import areas
from reco.recommender.recommender import Recommender
from reco.scorers.products import multiply

MOST_USERS = 1000
"""For what is slow to measure. Users are in hash order, so the first are a sample."""

_GROUPS = 20
_CRITICAL = 2.1
"""Student's t for so many groups."""


def novelty(lists: Ints, likes: Ints, users: int) -> Floats:
    """Per list, its items' mean of -log2(the share of users who like it), counting one more."""
    bits = np.log2((users + 1) / (likes[lists] + 1)) * (lists >= 0)
    return _per(bits.sum(axis=1), (lists >= 0).sum(axis=1))


def diversity(lists: Ints, vectors: Sparse) -> Floats:
    """Per list, the mean of 1 - cosine over its pairs of items, from unit vectors."""
    listed = sparse_where(lists >= 0, lists, np.ones(lists.shape, np.float32), vectors.shape[0])
    # The squared length of a sum is the sum over all pairs, each item with itself included.
    alike = row_norms(multiply(listed, vectors)) ** 2 - listed @ row_norms(vectors) ** 2
    counts = row_sums(listed)
    return np.clip(1 - _per(alike, counts * (counts - 1)), 0, 1)


def gini(lists: Ints, catalogue: int) -> Estimate:
    """Of how often each item is shown: 0 if all alike, near 1 if few get it all.

    The interval is a jackknife's, over groups of users.
    """

    def of(shown: Ints) -> float:
        weights = 2 * np.arange(1, catalogue + 1) - catalogue - 1
        return float(weights @ np.sort(shown) / (catalogue * shown.sum())) if shown.any() else nan

    if not (lists >= 0).any():
        return UNKNOWN
    groups = (lists[n::_GROUPS] for n in range(min(_GROUPS, len(lists))))
    shown = np.array([np.bincount(group[group >= 0], minlength=catalogue) for group in groups])
    total = shown.sum(axis=0)
    value, without = of(total), np.array([of(total - own) for own in shown])
    half = _CRITICAL * sqrt((len(without) - 1) * without.var())
    return Estimate(value, max(value - half, 0), min(value + half, 1))


def areas_under_roc(model: Recommender, queries: Queries, truth: Histories) -> Floats:
    """Per query, the chance that a liked item outranks another that could be offered."""

    def of_block(rows: slice) -> Floats:
        block, likes = queries.block(rows), truth.block(rows).strengths
        scores, spares = (
            np.ascontiguousarray(as_dense(scorer.score(block)), np.float32)
            for scorer in (model.scorer, model.fallback)
        )
        scores[~model.scorer.knows(block)] = NO_OPINION
        if (eligible := model.scorer.eligible) is not None:  # The rest come last, all tied.
            scores[:, ~eligible] = spares[:, ~eligible] = NO_OPINION
        return areas(scores, spares, (likes.indptr, likes.indices), block.limits[0])

    return np.concatenate(map_blocks(of_block, len(queries), block_rows(queries)))


def stability(first: Recommender, second: Recommender, k: int = 10) -> Estimate:
    """The share of a user's list that two models have in common, over the users both know."""
    active = [model.users.ids[model.histories.lengths > 0] for model in (first, second)]
    users = active[0][active[0].isin(active[1])][:MOST_USERS]
    lists = [model.recommend(users, k)[["user", "item"]] for model in (first, second)]

    def lengths(table: pd.DataFrame) -> Ints:
        return table["user"].value_counts().reindex(users, fill_value=0).to_numpy()

    shared, longer = lengths(lists[0].merge(lists[1])), np.maximum(*map(lengths, lists))
    return mean(_per(shared, longer))


def _per(sums: Floats | Ints, counts: Floats | Ints) -> Floats:
    return np.asarray(sums / np.where(counts > 0, counts, nan), np.float64)
