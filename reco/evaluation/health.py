"""Faults that make a fitted model unfit to serve, whatever its metrics say."""

from pathlib import Path

import numpy as np

from reco.arrays import Ints
from reco.core.ranking import block_rows
from reco.core.scorer import NO_OPINION
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.errors import InputError
from reco.evaluation.leaderboard import K
from reco.models import Popular
from reco.recommender.recommender import Recommender


def scoring_faults(model: Recommender) -> list[str]:
    if model.model == Popular():  # The last resort, and equal counts are no fault of its own.
        return []
    queries = model.queries(_probe(model))
    if not len(queries):  # A site without events has only its visitors' first clicks.
        items = np.arange(min(len(model.items), block_rows(queries)))
        queries = Queries(Histories.of_items(np.arange(len(items) + 1), items, len(model.items)))
    scores = model.scorer.score(queries)
    cells = scores if isinstance(scores, np.ndarray) else scores.toarray()
    if not (np.isfinite(cells) | (cells == NO_OPINION)).all():
        return ["it gives scores that are not finite"]
    if (cells == cells[:, :1]).all():
        return ["it gives every item the same score"]
    return []


def reload_faults(model: Recommender, folder: Path) -> list[str]:
    """Compares the model with the copy that was saved in `folder`."""
    try:
        copy = Recommender.load(folder)
    except InputError as error:
        return [f"its saved copy does not load: {error}"]
    users = model.users.ids.take(_probe(model))
    if not copy.recommend(users, K).equals(model.recommend(users, K)):
        return ["its saved copy gives other lists"]
    return []


def _probe(model: Recommender) -> Ints:
    """One block of users with a like. Indices follow hashes, so the first are a fair sample."""
    users = np.flatnonzero(model.histories.like_counts)
    return users[: block_rows(model.queries(users[:1]))]
