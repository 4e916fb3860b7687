"""A fitted model with all that it needs to answer in ids."""

from dataclasses import dataclass, replace
from datetime import datetime
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints, starts_of
from reco.core import store
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.ranking import Ranking, Source, block_rows, rank
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.ratings import RatingScale
from reco.data.vocabulary import Id, Ids, Vocabulary, as_ids
from reco.errors import InputError
from reco.executor import map_blocks
from reco.models import Popular
from reco.recommender.titles import match_titles, title_column

_SOURCES = pd.Index([source.name.lower() for source in Source], dtype="str")
_MOST_TITLES_LISTED = 10


def list_length(k: int) -> int:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    return int(k)


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    model: Model
    scorer: Scorer
    fallback: Scorer
    users: Vocabulary
    items: Vocabulary
    histories: Histories
    item_attributes: pd.DataFrame
    scale: RatingScale | None
    repeats: bool
    fingerprint: str
    """Of the data that it was fitted on."""
    trained_until: datetime | None
    """The time of the last event that it has seen."""

    @classmethod
    def fit(cls, model: Model, data: Dataset, fitter: Fitter | None = None) -> Self:
        fitter = fitter or Fitter()
        return cls(
            model,
            fitter.fit(model, data),
            fitter.fit(Popular(), data),
            data.users,
            data.items,
            data.histories,
            data.item_attributes,
            data.scale,
            data.repeats,
            data.fingerprint,
            data.last_event,
        )

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return store.load(Path(folder), cls)

    def save(self, folder: str | Path) -> None:
        store.save(self, Path(folder))

    def __repr__(self) -> str:
        return f"Recommender({self.model!r}, {len(self.users):,} users, {len(self.items):,} items)"

    def recommend(
        self,
        users: Ids | None = None,
        k: int = 10,
        *,
        history: Ids | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
    ) -> pd.DataFrame:
        """Lists as a table of `user`, `item`, `rank`, `score` and `source`.

        `history` holds liked items, oldest first. Alone it describes a visitor; with `users` it
        joins what is stored for each. Ids that the model does not know are passed over.
        """
        if users is None and history is None:
            raise InputError("Say who the lists are for: give users, a history, or both.")
        askers = pd.Index([None], dtype="str") if users is None else as_ids(users)
        queries = self.queries(self.users.find(askers))
        if history is not None:
            liked = self._known(history)
            starts = starts_of(np.full(len(askers), len(liked)))
            latest = Histories.of_items(starts, np.tile(liked, len(askers)), len(self.items))
            queries = Queries(queries.histories.followed_by(latest).merged(), self.repeats)
        queries = replace(queries, allowed=self._allowed(allow, deny))
        return self._table(self.rank(queries, k), askers, "user", "item")

    def similar(self, items: Ids, k: int = 10) -> pd.DataFrame:
        """For each item, given by id or title, the list for someone who likes only that item.

        The columns are `item`, `similar`, `rank`, `score` and `source`.
        """
        indices = self.items.find(as_ids([self.find_item(item) for item in as_ids(items)]))
        histories = Histories.of_items(np.arange(len(indices) + 1), indices, len(self.items))
        ranking = self.rank(Queries(histories), k)
        return self._table(ranking, self.items.ids.take(indices), "item", "similar")

    def predict(self, users: Ids, items: Ids) -> Floats:
        """The rating that each user would give to the item at the same position."""
        user_indices, item_indices = self.users.find(as_ids(users)), self.items.find(as_ids(items))
        if len(user_indices) != len(item_indices):
            raise InputError(
                f"Ratings are predicted for pairs, but {len(user_indices)} users came with "
                f"{len(item_indices)} items."
            )
        return self.predict_indices(user_indices, item_indices)

    def find_item(self, name: Id) -> str:
        """The id of the item that has this id, or else this title."""
        text = as_ids(name)[0]
        if text in self.items.ids:
            return text
        titles = title_column(self.item_attributes)
        if titles is None:
            raise InputError(
                f"There is no item '{text}'. To find items by title, train with --items."
            )
        found = match_titles(titles, text)
        if not len(found):
            raise InputError(f"No item has the id or title '{text}'.")
        if len(found) > 1:
            listed = sorted((titles.iloc[n], self.items.ids[n]) for n in found)
            lines = [f"  {item}  {title}" for title, item in listed[:_MOST_TITLES_LISTED]]
            raise InputError(
                "\n".join([f"{len(found)} items fit '{text}'. Ask by id, such as:", *lines])
            )
        return str(self.items.ids[found[0]])

    def titles(self, items: Ids) -> list[str | None]:
        titles, indices = title_column(self.item_attributes), self.items.find(as_ids(items))
        found = [None if titles is None or n < 0 else titles.iloc[n] for n in indices]
        return [title if isinstance(title, str) else None for title in found]

    def queries(self, users: Ints) -> Queries:
        """Requests from stored users, by index. -1 is a stranger."""
        histories = self.histories.take(users)
        return Queries(histories, self.repeats, users=users, fingerprint=self.fingerprint)

    def rank(self, queries: Queries, k: int) -> Ranking:
        return rank(self.scorer, queries, list_length(k), self.fallback)

    def predict_indices(self, users: Ints, items: Ints) -> Floats:
        if self.scale is None:
            raise InputError("This model was fitted on data without ratings, so it predicts none.")
        if not self.scorer.predicts_ratings:
            raise InputError(
                f"Model '{self.model.kind}' ranks items and predicts no ratings. "
                "Use item_knn or user_knn."
            )
        order = np.argsort(users, kind="stable")
        askers, rows = np.unique(users[order], return_inverse=True)
        queries = self.queries(askers)
        ratings = np.empty(len(users), np.float32)

        def predict(block: slice) -> None:
            pairs = slice(*np.searchsorted(rows, [block.start, block.stop]))
            asked = rows[pairs] - block.start, items[order[pairs]]
            ratings[order[pairs]] = self.scorer.predict(queries.block(block), *asked)

        map_blocks(predict, len(askers), block_rows(queries))
        return np.clip(ratings, self.scale.low, self.scale.high)

    def _known(self, items: Ids) -> Ints:
        indices = self.items.find(as_ids(items))
        return indices[indices >= 0]

    def _allowed(self, allow: Ids | None, deny: Ids | None) -> Bools:
        allowed = np.full(len(self.items), allow is None)
        if allow is not None:
            allowed[self._known(allow)] = True
        if deny is not None:
            allowed[self._known(deny)] = False
        return allowed

    def _table(self, ranking: Ranking, askers: "pd.Index[str]", by: str, of: str) -> pd.DataFrame:
        filled = ranking.items >= 0
        rows, positions = np.nonzero(filled)
        return pd.DataFrame(
            {
                by: askers.take(rows),
                of: self.items.ids.take(ranking.items[filled]),
                "rank": positions + 1,
                "score": ranking.scores[filled],
                "source": _SOURCES.take(ranking.sources[filled]),
            }
        )
