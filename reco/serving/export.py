"""Every user's list, a block at a time, under a placement's rules and with the fresh events."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reco.core.ranking import SOURCE_NAMES
from reco.feedback.store import EventStore
from reco.serving.clerk import Clerk

_SLOTS_AT_ONCE = 200_000


def all_lists(
    clerk: Clerk, store: EventStore | None, placement: str, k: int
) -> Iterator[pd.DataFrame]:
    """There is at least one block, even without users. Nothing is explored or logged."""
    shelf, deeds = clerk.shelf(placement), defaultdict[str, list[Any]](list)
    if store:
        for user, _, *deed in store.fresh_of_all(clerk.read_at):
            deeds[user].append(deed)
    known = clerk.model.users
    users = [*known.texts, *(user for user in deeds if known.index(user) < 0)]
    users = [user for user in users if not clerk.has_erased(user)]
    size = max(_SLOTS_AT_ONCE // k, 1)
    for start in range(0, max(len(users), 1), size):
        block = users[start : start + size]
        lists = shelf.rank(clerk.queries(block, [deeds.get(user, []) for user in block]), k)
        rows, positions = np.nonzero(filled := lists.items >= 0)
        yield pd.DataFrame(
            {
                "user": pd.Index(block, dtype="str").take(rows),
                "item": clerk.catalogue.items.ids.take(lists.items[filled]),
                "rank": positions + 1,
                "score": lists.scores[filled],
                "source": pd.Index(SOURCE_NAMES).take(lists.sources[filled]),
                "version": pd.array([clerk.version], "str").repeat(len(rows)),
            }
        )
