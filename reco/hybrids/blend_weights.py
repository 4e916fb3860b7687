"""Learning how much each part of a blend should count."""

import numpy as np

from reco.arrays import Bools, Floats
from reco.core.ranking import block_rows, top_k
from reco.core.scorer import Scorer
from reco.core.standard import standardised
from reco.data.queries import Queries
from reco.data.splits import Holdout
from reco.executor import map_blocks

_MOST_USERS = 3000
_CANDIDATES_PER_PART = 40
_TRIALS = 200
_BEST_TRIALS = 10
_SMALLEST_WEIGHT = 0.03
_IDEAL_DCGS = np.cumsum(1 / np.log2(np.arange(2, 12)))
"""Of a list with one to ten hits."""


def learn_weights(parts: list[Scorer], holdout: Holdout, seed: int) -> tuple[float, ...]:
    """Weights that sum to one, by a random search for the best DCG on the holdout.

    The answer is the mean of the best few trials, since the single best owes much to luck.
    """
    rng = np.random.default_rng(seed)
    features, listed, gains = _candidates(parts, holdout, rng)
    if not len(gains):
        return (1 / len(parts),) * len(parts)
    rows, hits = np.nonzero(gains)

    def quality(weights: Floats) -> float:
        scores = np.where(listed, features @ weights.astype(np.float32), -np.inf)
        ranks = (scores[rows] >= scores[rows, hits, None]).sum(axis=1)
        return float((gains[rows, hits] / np.log2(1 + ranks)).sum())

    trials = rng.dirichlet(np.full(len(parts), 0.5), _TRIALS)
    best = trials[np.argsort([quality(trial) for trial in trials])[-_BEST_TRIALS:]].mean(axis=0)
    best[best < min(_SMALLEST_WEIGHT, best.max())] = 0  # Not worth the time it takes to score.
    return tuple(float(weight) for weight in best / best.sum())


def _candidates(
    parts: list[Scorer], holdout: Holdout, rng: np.random.Generator
) -> tuple[Floats, Bools, Floats]:
    """Each part's best items, for the users with a hit among them.

    Gives the parts' z-scores (users, candidates, parts), which candidates are real and distinct,
    and each one's gain: for a hit, one over the user's ideal DCG.
    """
    truth = holdout.truth.strengths
    users = np.flatnonzero((np.diff(truth.indptr) > 0) & (holdout.past.histories.lengths > 0))
    users = np.sort(rng.permutation(users)[:_MOST_USERS])
    queries = Queries.of_users(holdout.past, users)

    def gather(rows: slice) -> tuple[Floats, Bools, Floats]:
        block = queries.block(rows)
        scores = [standardised(part, block) for part in parts]
        items = np.sort(np.hstack([top_k(s, block, _CANDIDATES_PER_PART).items for s in scores]))
        listed = np.diff(items, prepend=-1) > 0
        features = np.stack([np.take_along_axis(s, items, axis=1) for s in scores], axis=-1)
        relevant = truth[users[rows]]
        hits = listed & (np.take_along_axis(relevant.toarray(), items, axis=1) > 0)
        ideal = _IDEAL_DCGS.take(np.diff(relevant.indptr) - 1, mode="clip")
        useful = hits.any(axis=1)
        features = np.nan_to_num(features[useful], posinf=0, neginf=0)
        return features, listed[useful], (hits / ideal[:, None])[useful]

    blocks = map_blocks(gather, len(users), block_rows(queries))
    features, listed, gains = map(np.concatenate, zip(*blocks, strict=True))
    return features, listed, gains
