"""From scores to lists: the one place that enforces eligibility and breaks ties."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from reco.arrays import Floats, Ints, parts_of
from reco.core.scorer import Scorer, Scores
from reco.data.queries import Queries
from reco.executor import blocks_of, spread
from reco.kernels.events import are_among
from reco.kernels.select import top_k_dense, top_k_sparse

_BLOCK_ROWS, _SHORTLIST_ROWS = 128, 512
_BLOCK_CELLS = 2**24


class Source(IntEnum):
    """Who filled a slot."""

    MODEL = 0
    FALLBACK = 1
    PIN = 2
    NEW = 3
    EXPLORATION = 4


SOURCE_NAMES = [source.name.lower() for source in Source]


@dataclass(frozen=True, eq=False)
class Ranking:
    """One list per query, best first, as `(n, k)` arrays. A short list ends in items of -1."""

    items: Ints
    scores: Floats
    sources: Ints

    @classmethod
    def stack(cls, blocks: list[Self]) -> Self:
        return cls(
            np.concatenate([block.items for block in blocks]),
            np.concatenate([block.scores for block in blocks]),
            np.concatenate([block.sources for block in blocks]),
        )


def rank(
    scorer: Scorer, queries: Queries, k: int, fallback: Scorer | None = None, alike: bool = False
) -> Ranking:
    """The k best eligible items per query. The fallback fills what the scorer leaves empty.

    With `alike`, each history is one item, and the list is of similar ones.
    """
    k = min(k, queries.histories.item_count)
    queries = limited(queries, scorer, k)

    size = _SHORTLIST_ROWS if scorer.shortlists and not alike else block_rows(queries)
    parts = [(queries.block(rows),) for rows in blocks_of(len(queries), size)]
    return Ranking.stack(spread(_rank_block, parts, scorer, fallback, alike))


def _rank_block(block: Queries, scorer: Scorer, fallback: Scorer | None, alike: bool) -> Ranking:
    scores = scorer.similar(block) if alike else scorer.shortlist(block)
    ranking = top_k(scores, block, block.length)
    if fallback is not None:
        ranking.items[~scorer.knows(block)] = -1
        _fill(ranking, fallback, block)
    return ranking


def limited(queries: Queries, scorer: Scorer, k: int) -> Queries:
    """With the lists' length, and only the items that the scorer too allows."""
    own = None if queries.vetted else scorer.eligible
    limits = [limit for limit in (queries.allowed, own) if limit is not None]
    return replace(queries, length=k, allowed=np.logical_and.reduce(limits) if limits else None)


def block_rows(queries: Queries) -> int:
    """How many queries to score at once: enough for BLAS, and bounded in memory."""
    return max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // queries.histories.item_count))


def top_k(scores: Scores, queries: Queries, k: int) -> Ranking:
    seen, allowed = queries.limits
    if isinstance(scores, np.ndarray):
        items, best = top_k_dense(np.ascontiguousarray(scores, np.float32), seen, allowed, k)
    else:
        items, best = top_k_sparse(parts_of(scores), seen, allowed, k)
    return Ranking(items, best, np.full(items.shape, Source.MODEL, np.int8))


def _fill(ranking: Ranking, fallback: Scorer, queries: Queries) -> None:
    """Completes short lists in place.

    The fallback's scores are on another scale, so they are moved to lie under the list's last.
    """
    short = np.flatnonzero(ranking.items[:, -1] < 0)
    if not len(short):
        return
    k = ranking.items.shape[1]
    size = len(short) if fallback.shortlists else block_rows(queries)
    asking = (queries.take(short[rows]) for rows in blocks_of(len(short), size))
    spare = Ranking.stack([top_k(fallback.shortlist(block), block, k) for block in asking])
    listed = ranking.items[short]
    filled, starts = np.count_nonzero(listed >= 0, axis=1), np.arange(len(short) + 1) * k
    width = queries.histories.item_count + 1  # The last column stands for the empty slots' -1.
    known = are_among((starts, spare.items.ravel()), (starts, listed.ravel()), width)
    fresh = (spare.items >= 0) & ~known.reshape(-1, k)
    places = filled[:, None] + fresh.cumsum(axis=1) - 1
    rows, slots = np.nonzero(fresh & (places < k))
    first = spare.scores[rows, fresh.argmax(axis=1)[rows]]
    last = np.minimum(ranking.scores[short[rows], filled[rows] - 1], 0)
    scores, at = spare.scores[rows, slots], (short[rows], places[rows, slots])
    ranking.items[at] = spare.items[rows, slots]
    ranking.scores[at] = np.where(filled[rows] > 0, scores - first + last, scores)
    ranking.sources[at] = Source.FALLBACK
