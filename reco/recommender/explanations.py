"""A reason for each slot of a list, from the scorer that filled it."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from reco.core.ranking import Ranking, Source, limited
from reco.data.queries import Queries
from reco.recommender.titles import title_column
from reco.recommender.wording import causes_of, sentence

if TYPE_CHECKING:
    from reco.recommender.recommender import Recommender


def explanations(model: "Recommender", queries: Queries, ranking: Ranking) -> dict[str, Any]:
    """The columns `reason` and `causes`, with a value for each filled slot."""
    ids, titles = model.items.ids, title_column(model.item_attributes)
    item_id = cache(lambda index: str(ids[index]))

    @cache
    def title(item: str) -> str:
        found = None if titles is None else titles.iloc[ids.get_loc(item)]
        return found if isinstance(found, str) else item

    queries = limited(queries, model.scorer, ranking.items.shape[1])
    reasons, causes = [], []
    for row, (items, sources) in enumerate(zip(ranking.items, ranking.sources, strict=True)):
        query = queries.block(slice(row, row + 1))
        history = query.histories
        liked = dict(zip(map(item_id, history.items.tolist()), history.liked, strict=True))
        # The fallback's slots always come after the model's.
        for source, scorer in ((Source.MODEL, model.scorer), (Source.FALLBACK, model.fallback)):
            if len(listed := items[(items >= 0) & (sources == source)]):
                shares = scorer.explain(query, listed)
                found = [causes_of(shares, slot, item_id) for slot in range(len(listed))]
                reasons += [sentence(one, title, liked) for one in found]
                causes += found
    return {"reason": reasons, "causes": np.fromiter(causes, object, len(causes))}
