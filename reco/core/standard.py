"""Scores as z-scores, which makes those of different scorers comparable."""

import numpy as np

from reco.arrays import Floats, Ints, parts_of
from reco.core.reasons import Shares, completed
from reco.core.scorer import NO_OPINION, Scorer, Scores, as_dense
from reco.data.queries import Queries
from reco.kernels.blend import add_dense, add_sparse


def explain_standardised(
    scorer: Scorer, query: Queries, items: Ints, weight: float = 1.0, name: str = ""
) -> list[Shares]:
    """Shares of `weight` times the scorer's z-scores. Standardising is a scale and a shift."""
    scores, total = scorer.score(query), no_opinions(query)
    add_standardised(total, scores, weight)
    opinions = total[0] != NO_OPINION
    raw, standard = as_dense(scores)[0, opinions], total[0, opinions]
    if not isinstance(scores, np.ndarray):  # Its absent cells count as zeros, which stay zero.
        raw, standard = np.append(raw, 0), np.append(standard, 0)
    scale = np.ptp(standard) / np.ptp(raw) if len(raw) and np.ptp(raw) else 0.0
    shares = [share.scaled(scale * opinions[items], name) for share in scorer.explain(query, items)]
    return completed(shares, total[0, items])


def no_opinions(queries: Queries) -> Floats:
    return np.full((len(queries), queries.histories.item_count), NO_OPINION, np.float32)


def add_standardised(total: Floats, scores: Scores, weight: float) -> None:
    """Scores are standardised over the whole catalogue, so a filter never reorders the rest."""
    if isinstance(scores, np.ndarray):
        add_dense(total, np.ascontiguousarray(scores, np.float32), weight)
    else:
        add_sparse(total, parts_of(scores), weight)


def standardised(scorer: Scorer, queries: Queries) -> Floats:
    total = no_opinions(queries)
    add_standardised(total, scorer.score(queries), 1.0)
    return total
