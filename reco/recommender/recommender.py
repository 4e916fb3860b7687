"""A fitted model with all that it needs to answer in ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints
from reco.core import store
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.ranking import Ranking, Source, rank
from reco.core.scorer import Scorer
from reco.data.conditions import fitting
from reco.data.dataset import Dataset, microseconds
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.ratings import RatingScale
from reco.data.vocabulary import Id, Ids, Vocabulary, as_ids
from reco.errors import InputError
from reco.models import Demographic, Popular
from reco.recommender import requests
from reco.recommender.explanations import explanations
from reco.recommender.onboarding import popular_and_varied
from reco.recommender.requests import Facts, History
from reco.recommender.titles import match_titles, title_column
from reco.scorers.biases import Biases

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
    biases: Biases | None
    """They predict the ratings for which the scorer has no evidence."""
    profile_columns: tuple[str, ...]
    context_columns: tuple[str, ...]

    @classmethod
    def fit(cls, model: Model, data: Dataset, fitter: Fitter | None = None) -> Self:
        fitter = fitter or Fitter()
        scorer = fitter.fit(model, data)
        return cls(
            model,
            scorer,
            fitter.fit(Popular() if Demographic().missing(data) else Demographic(), data),
            data.users,
            data.items,
            data.histories,
            data.item_attributes,
            data.scale,
            data.repeats,
            data.fingerprint,
            data.last_event,
            Biases.of(data) if scorer.predicts_ratings else None,
            tuple(data.user_attributes.columns),
            (*data.context.columns, *requests.CALENDAR),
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
        history: History | None = None,
        profile: Facts | None = None,
        context: Facts | None = None,
        allow: Ids | None = None,
        deny: Ids | None = None,
        require: str | Sequence[str] = (),
        explain: bool = False,
    ) -> pd.DataFrame:
        """Lists as a table of `user`, `item`, `rank`, `score` and `source`.

        `history` holds liked items, oldest first, or maps items to ratings. Alone it describes a
        visitor; with `users` it joins what is stored for each. Unknown ids are passed over.
        `require` holds conditions such as "price <= 20". `explain` adds each item's `reason`, and
        its `causes`, whose amounts add up to the score.
        """
        if users is None and history is None and profile is None and not require:
            raise InputError("Say who the lists are for: give users, a history or a profile.")
        askers = pd.Index([None], dtype="str") if users is None else as_ids(users)
        queries = replace(
            self.queries(self.users.find(askers)),
            allowed=self._allowed(allow, deny, require),
            profiles=requests.facts(profile, self.profile_columns, len(askers), "profile"),
            context=requests.facts(context, self.context_columns, len(askers), "context"),
        )
        if history is not None:
            latest = requests.answers(history, self.items, self.scale, self._now)
            joined = queries.histories.followed_by(latest.take(np.zeros(len(askers), np.int64)))
            queries = replace(queries, histories=joined.merged(), fingerprint=None)
        ranking = self.rank(queries, k)
        table = self._table(ranking, askers, "user", "item")
        return table.assign(**explanations(self, queries, ranking)) if explain else table

    def similar(self, items: Ids, k: int = 10, require: str | Sequence[str] = ()) -> pd.DataFrame:
        """For each item, given by id or title, the items most like it.

        The columns are `item`, `similar`, `rank`, `score` and `source`.
        """
        indices = self.items.find(as_ids([self.find_item(item) for item in as_ids(items)]))
        starts = np.arange(len(indices) + 1)
        histories = requests.likes(starts, indices, len(self.items), self.scale, self._now)
        queries = Queries(histories, allowed=self._allowed(None, None, require))
        ranking = rank(self.scorer, queries, list_length(k), self.fallback, alike=True)
        return self._table(ranking, self.items.ids.take(indices), "item", "similar")

    def predict(self, users: Ids, items: Ids, context: Facts | None = None) -> Floats:
        """The rating that each user would give to the item at the same position."""
        user_indices, item_indices = self.users.find(as_ids(users)), self.items.find(as_ids(items))
        if len(user_indices) != len(item_indices):
            raise InputError(
                f"Ratings are predicted for pairs, but {len(user_indices)} users came with "
                f"{len(item_indices)} items."
            )
        occasions = requests.facts(context, self.context_columns, len(user_indices), "context")
        return self.predict_indices(user_indices, item_indices, occasions)[0]

    def questions(self, k: int = 10) -> pd.DataFrame:
        """Popular and varied items to ask a new user about. The answers are their `history`."""
        limit = self.scorer.eligible
        eligible = np.ones(len(self.items), np.bool_) if limit is None else limit
        chosen = popular_and_varied(self.histories, self.item_attributes, eligible, list_length(k))
        ids = self.items.ids.take(chosen)
        return pd.DataFrame({"item": ids, "title": self.titles(ids)})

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

    def predict_indices(
        self, users: Ints, items: Ints, context: pd.DataFrame | None = None
    ) -> tuple[Floats, Bools]:
        """The ratings, and for which of them the scorer had evidence."""
        if self.scale is None or (self.scorer.predicts_ratings and self.biases is None):
            raise InputError("This model was fitted on data without ratings, so it predicts none.")
        if self.biases is None:
            raise InputError(
                f"Model '{self.model.kind}' ranks items and predicts no ratings. "
                "Use svd, neural, baseline or a kNN."
            )
        # One query for each user, or for each user and occasion.
        keys = users.astype(np.int64)
        if context is not None and len(context.columns):
            occasions = context.groupby(list(context.columns), dropna=False, observed=True).ngroup()
            keys = keys * len(keys) + occasions.to_numpy()
        order = np.argsort(keys, kind="stable")
        _, firsts, rows = np.unique(keys[order], return_index=True, return_inverse=True)
        asking = None if context is None else context.take(order[firsts])
        queries, items = replace(self.queries(users[order[firsts]]), context=asking), items[order]

        own, listed = np.full(len(items), np.nan, np.float32), items >= 0
        own[listed] = self.scorer.predict(queries, rows[listed], items[listed])
        ratings = np.where(np.isnan(own), self.biases.predict(queries, rows, items), own)
        back = np.argsort(order)
        return np.clip(ratings, self.scale.low, self.scale.high)[back], ~np.isnan(own)[back]

    @property
    def _now(self) -> int:
        return microseconds(self.trained_until) if self.trained_until else 0

    def _known(self, items: Ids) -> Ints:
        indices = self.items.find(as_ids(items))
        return indices[indices >= 0]

    def _allowed(self, allow: Ids | None, deny: Ids | None, require: str | Sequence[str]) -> Bools:
        allowed = np.full(len(self.items), allow is None)
        if allow is not None:
            allowed[self._known(allow)] = True
        if deny is not None:
            allowed[self._known(deny)] = False
        if require:
            conditions = [require] if isinstance(require, str) else require
            rows = np.flatnonzero(
                allowed if self.scorer.eligible is None else allowed & self.scorer.eligible
            )
            if len(rows):
                allowed[rows] = fitting(
                    conditions, self.items.ids[rows], self.item_attributes.iloc[rows]
                )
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
