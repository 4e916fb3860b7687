"""A reason for each slot of a list, from the scorer that filled it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from reco.core.ranking import Ranking, Source, limited
from reco.data.queries import Queries
from reco.recommender.wording import causes_of, sentence

if TYPE_CHECKING:
    from reco.recommender.recommender import Recommender


def explanations(
    model: "Recommender", queries: Queries, ranking: Ranking, name: Callable[[int], str]
) -> dict[str, Any]:
    """The columns `reason` and `causes`, with a value for each slot that holds an item."""
    ids, filled = model.items.texts, ranking.items >= 0

    def title(item: str) -> str:
        return name(model.items.index(item))

    queries = limited(queries, model.scorer, ranking.items.shape[1])
    reasons, causes = np.empty((2, *filled.shape), object)
    for row, (items, sources) in enumerate(zip(ranking.items, ranking.sources, strict=True)):
        query = queries.block(slice(row, row + 1))
        history = query.histories
        liked = {ids[item]: like for item, like in zip(history.items, history.liked, strict=True)}
        for source, scorer in ((Source.MODEL, model.scorer), (Source.FALLBACK, model.fallback)):
            if len(slots := np.flatnonzero(filled[row] & (sources == source))):
                shares = scorer.explain(query, items[slots])
                for n, slot in enumerate(slots):
                    causes[row, slot] = found = causes_of(shares, n, ids.__getitem__)
                    reasons[row, slot] = sentence(found, title, liked, ids[items[slot]])
    return {"reason": reasons[filled].tolist(), "causes": causes[filled]}
