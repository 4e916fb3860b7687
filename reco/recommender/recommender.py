"""A fitted model with all that it needs to answer in ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints
from reco.core import store
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.ranking import SOURCE_NAMES, Ranking, rank
from reco.core.scorer import Scorer
from reco.data.conditions import fitting
from reco.data.dataset import Dataset, microseconds
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.ratings import RatingScale
from reco.data.timing import popularity_half_life
from reco.data.vocabulary import Id, Ids, Vocabulary, as_ids, id_text
from reco.errors import InputError
from reco.models import Demographic, Popular
from reco.recommender import requests
from reco.recommender.explanations import explanations
from reco.recommender.onboarding import popular_and_varied
from reco.recommender.requests import Facts, History
from reco.recommender.sources import Sources
from reco.recommender.titles import Titles
from reco.scorers.biases import Biases

_SOURCES = pd.Index(SOURCE_NAMES, dtype="str")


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
    stored_sources: Sources | None = None

    @classmethod
    def fit(cls, model: Model, data: Dataset, fitter: Fitter | None = None) -> Self:
        fitter = fitter or Fitter()
        scorer = fitter.fit(model, data)
        fallback = Popular if Demographic().missing(data) else Demographic
        fading = fitter.shared("fading", data.fingerprint, lambda: popularity_half_life(data))
        return cls(
            model,
            scorer,
            fitter.fit(fallback(half_life_days=fading), data),
            data.users,
            data.items,
            data.histories,
            data.item_attributes,
            data.scale,
            data.repeats,
            data.fingerprint,
            data.last_event,
            Biases.shared(data, fitter) if scorer.predicts_ratings else None,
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
            latest = requests.answers(history, self.items, self.scale, self.now)
            joined = queries.histories.followed_by(latest.take(np.zeros(len(askers), np.int64)))
            queries = replace(queries, histories=joined.merged(), fingerprint=None)
        ranking = self.rank(queries, k)
        table = self._table(ranking, askers, "user", "item")
        if not explain:
            return table
        titles, ids = self.title_index.texts, self.items.texts
        return table.assign(**explanations(self, queries, ranking, lambda n: titles[n] or ids[n]))

    def similar(self, items: Ids, k: int = 10, require: str | Sequence[str] = ()) -> pd.DataFrame:
        """For each item, given by id or title, the items most like it.

        The columns are `item`, `similar`, `rank`, `score` and `source`.
        """
        indices = self.items.find(as_ids([self.find_item(item) for item in as_ids(items)]))
        starts = np.arange(len(indices) + 1)
        histories = requests.likes(starts, indices, len(self.items), self.scale, self.now)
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

    def questions(self, k: int = 10, deny: Ids | None = None) -> pd.DataFrame:
        """Popular and varied items to ask a new user about. The answers are their `history`."""
        limit, allowed = self.scorer.eligible, self._allowed(None, deny, ())
        eligible = allowed if limit is None else allowed & limit
        chosen = popular_and_varied(self.histories, self.item_attributes, eligible, list_length(k))
        ids = self.items.ids.take(chosen)
        return pd.DataFrame({"item": ids, "title": self.titles(ids)})

    def find_item(self, name: Id) -> str:
        """The id of the item that has this id, or else this title."""
        return self.items.texts[self.title_index.find(id_text(name), self.items)]

    def titles(self, items: Ids) -> list[str | None]:
        texts = self.title_index.texts
        return [None if n < 0 else texts[n] for n in self.items.find(as_ids(items))]

    @cached_property
    def title_index(self) -> Titles:
        return Titles(self.item_attributes)

    @cached_property
    def sources(self) -> Sources:
        """A model that was not given them works them out from its histories."""
        return self.stored_sources or Sources.fitted(self._as_dataset(), Fitter())

    def with_sources(self, data: Dataset, fitter: Fitter) -> Self:
        """From the whole log, which still knows its orders and repeats."""
        return replace(self, stored_sources=Sources.fitted(data, fitter))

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
        # One query for each user, or for each user and occasion.
        keys = users.astype(np.int64)
        if context is not None and len(context.columns):
            occasions = context.groupby(list(context.columns), dropna=False, observed=True).ngroup()
            keys = keys * len(keys) + occasions.to_numpy()
        order = np.argsort(keys, kind="stable")
        _, firsts, rows = np.unique(keys[order], return_index=True, return_inverse=True)
        asking = None if context is None else context.take(order[firsts])
        queries, items = replace(self.queries(users[order[firsts]]), context=asking), items[order]

        ratings, supported = self.ratings(queries, rows, items)
        back = np.argsort(order)
        return ratings[back], supported[back]

    def ratings(self, queries: Queries, rows: Ints, items: Ints) -> tuple[Floats, Bools]:
        """As `predict_indices`, for the askers of these rising rows."""
        if self.scale is None or (self.scorer.predicts_ratings and self.biases is None):
            raise InputError("This model was fitted on data without ratings, so it predicts none.")
        if self.biases is None:
            raise InputError(
                f"Model '{self.model.kind}' ranks items and predicts no ratings. "
                "Use svd, neural, baseline or a kNN."
            )
        own, listed = np.full(len(items), np.nan, np.float32), items >= 0
        own[listed] = self.scorer.predict(queries, rows[listed], items[listed])
        ratings = np.where(np.isnan(own), self.biases.predict(queries, rows, items), own)
        return np.clip(ratings, self.scale.low, self.scale.high), ~np.isnan(own)

    @property
    def now(self) -> int:
        """Its last event's time in microseconds, or 0."""
        return microseconds(self.trained_until) if self.trained_until else 0

    def _as_dataset(self) -> Dataset:
        events, timed = self.histories, self.trained_until is not None
        context, people = (pd.DataFrame(index=range(n)) for n in (len(events.items), len(events)))
        return Dataset(
            self.users,
            self.items,
            events,
            self.scale,
            timed,
            context,
            None,
            self.item_attributes,
            people,
        )

    def _allowed(self, allow: Ids | None, deny: Ids | None, require: str | Sequence[str]) -> Bools:
        allowed = requests.allowed(self.items, allow, deny)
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
