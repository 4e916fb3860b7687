"""One version as it stands at one revision of the store: from a request in ids to a list."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from reco.arrays import Bools, Floats, Hashes, Ints, starts_of
from reco.core.ranking import SOURCE_NAMES, Ranking, Source
from reco.data.conditions import meeting
from reco.data.feedback import unit_weight, unreadable_ratings, user_digest
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.reading.event_types import settled_after
from reco.errors import InputError
from reco.experiments.plan import Plan
from reco.feedback.store import News
from reco.ops.settings import Settings
from reco.placements.catalogue import Catalogue
from reco.placements.exploration import explored
from reco.placements.placement import placement_named
from reco.placements.shelf import Shelf
from reco.recommender import requests
from reco.recommender.recommender import Recommender
from reco.serving.cursor import cursor_of, shown_by
from reco.serving.messages import Ask, SimilarAsk

Deeds = Sequence[Sequence[Any]]
"""A user's fresh events, each as item, event, rating, quantity and time."""

_MOST_TYPES_REMEMBERED = 1000


class Served(NamedTuple):
    slots: list[dict[str, Any]]
    propensities: Floats
    next: str | None


@dataclass(frozen=True, eq=False)
class Clerk:
    version: str
    read_at: int
    """Events that the store received from this time on are new to the model."""
    catalogue: Catalogue
    settings: Settings
    revision: int = 0
    erased: frozenset[str] = frozenset()
    test: Plan | None = None
    _shelves: dict[str, Shelf] = field(default_factory=dict, init=False)
    _units: dict[str | None, float] = field(default_factory=dict)

    @property
    def model(self) -> Recommender:
        return self.catalogue.model

    def told(self, news: News) -> Self:
        catalogue = self.catalogue.changed([post.change for post in news.changes])
        erased = self.erased | news.erased if news.erased else self.erased
        test = news.tests.get(self.settings.registered_name)
        return replace(self, catalogue=catalogue, revision=news.revision, erased=erased, test=test)

    def shelf(self, name: str) -> Shelf:
        if name not in self._shelves:
            placement = placement_named(name, self.settings.all_placements)
            self._shelves[name] = Shelf(self.catalogue, placement)
        return self._shelves[name]

    def serve(self, ask: Ask, deeds: Deeds, rng: np.random.Generator | None = None) -> Served:
        """Without `rng`, nothing is explored."""
        shelf, shown = self.shelf(ask.placement), shown_by(ask.cursor)
        query, seeds = self.query(ask, deeds, shown)
        share = shelf.placement.exploration if rng else 0.0
        depth = shelf.placement.exploration_depth if share else 0
        deep = shelf.rank(query, ask.k, seeds, len(shown), depth)
        sources = deep.sources[0][deep.items[0] >= 0]
        order: Ints = np.arange(len(sources))
        chances: Floats = np.ones(len(sources))
        drawn = False
        if rng and share:
            order, chances, drawn = explored(sources, ask.k, share, rng)
        ranking = Ranking(deep.items[:, order], deep.scores[:, order], deep.sources[:, order])
        slots = self._slots(ranking, len(shown), drawn)
        if ask.explain:
            for slot, reason in zip(slots, shelf.reasons(query, ranking, seeds), strict=True):
                slot["reason"] = reason
        shown = np.concatenate([shown, self.catalogue.items.hashes[ranking.items[0]]])
        more = len(slots) == ask.k or (slots and shelf.placement.cap)
        return Served(slots, chances, cursor_of(shown) if more else None)

    def query(self, ask: Ask, deeds: Deeds, shown: Hashes) -> tuple[Queries, int]:
        """With how many of its history's last likes the request itself has named."""
        model, items = self.model, self.catalogue.items
        query = replace(
            self.queries([ask.user], [deeds]),
            allowed=self._allowed(ask, shown),
            profiles=requests.facts(ask.profile, model.profile_columns, 1, "profile"),
            context=requests.facts(ask.context, model.context_columns, 1, "context"),
        )
        stated: Any = ask.history
        if isinstance(ask, SimilarAsk):
            if stated:
                raise InputError("Give an `item` or a `history`, not both.")
            stated = [items.texts[self.catalogue.titles.find(ask.item, items, whole=True)]]
        if not stated:
            return query, 1
        last = int(query.histories.times.max(initial=model.now))
        latest = requests.answers(stated, items, model.scale, last)
        joined = query.histories.followed_by(latest).merged()
        seeds = len(set(latest.items[latest.liked].tolist()))
        return replace(query, histories=joined, fingerprint=None), seeds

    def queries(self, users: Sequence[str | None], deeds: Sequence[Deeds]) -> Queries:
        """Each user's whole history. An erased user is a stranger."""
        known = self.model.users
        indices = [
            -1 if user is None or self.has_erased(user) else known.index(user) for user in users
        ]
        queries = self.model.queries(np.array(indices, np.int32))
        histories = replace(queries.histories, item_count=len(self.catalogue.items))
        if not any(deeds):
            return replace(queries, histories=histories)
        joined = histories.followed_by(self._fresh(deeds, histories))
        if self.model.now:  # An event may be reported late.
            joined = joined.in_order()
        return replace(queries, histories=joined.merged(), fingerprint=None)

    def questions(self, k: int) -> list[dict[str, Any]]:
        items = self.catalogue.items
        asked = self.model.questions(k, deny=items.ids[~self.shelf("default").eligible])
        return [self.catalogue.about(items.index(item)) for item in asked["item"]]

    def has_erased(self, user: str) -> bool:
        return bool(self.erased) and user_digest(user) in self.erased

    def broken_placements(self) -> dict[str, str]:
        """Each with its fault. Asking also compiles and loads all that a request needs."""
        model, faults = self.model, {}
        user = (
            model.users.texts[int(model.histories.lengths.argmax())] if len(model.users) else None
        )
        item = model.items.texts[int(self.catalogue.trained.takers.argmax())]
        for name in self.settings.all_placements:
            try:
                for asker, deeds in (
                    (user, []),
                    (user, [(item, None, None, None, model.now)]),
                    (None, []),
                ):
                    ask = Ask.model_construct(user=asker, placement=name, explain=True, k=3)
                    self.serve(ask, deeds)
            except InputError as error:
                faults[name] = str(error)
        self.catalogue.search(item, 1)
        return faults

    def _fresh(self, deeds: Sequence[Deeds], past: Histories) -> Histories:
        flat = [deed for own in deeds for deed in sorted(own, key=_time)]
        ids, events, ratings, quantities, times = zip(*flat, strict=True)
        units = np.array([self._unit(event) for event in events])
        unreadable = unreadable_ratings(units, np.array(ratings, np.float32), self.model.scale)
        weights = units * [quantity or 1 for quantity in quantities] * ~unreadable
        fresh = replace(
            past,
            starts=starts_of(np.array([len(own) for own in deeds])),
            items=np.array([self.catalogue.items.index(item) for item in ids], np.int32),
            weights=weights.astype(np.float32),
            ratings=np.array(ratings if self.model.scale else [None] * len(ids), np.float32),
            times=np.array(times, np.int64),
        )
        fresh, units = fresh.where(kept := (fresh.items >= 0) & (units != 0)), units[kept]
        if (units < 0).any():
            earlier, later = ((h.rows, h.items, h.times, h.weights) for h in (past, fresh))
            fresh = replace(fresh, weights=settled_after(earlier, later, units).astype(np.float32))
        return fresh if self.model.now else replace(fresh, times=fresh.times * 0)

    def _unit(self, event: str | None) -> float:
        if (unit := self._units.get(event)) is None:
            unit = unit_weight(event, self.settings.data.weights)
            if len(self._units) < _MOST_TYPES_REMEMBERED:
                self._units[event] = unit
        return unit

    def _allowed(self, ask: Ask, shown: Hashes) -> Bools | None:
        if ask.allow is None and not (ask.deny or ask.require or len(shown)):
            return None
        items = self.catalogue.items
        allowed = requests.allowed(items, ask.allow, ask.deny)
        allowed &= meeting(ask.require, items.ids, self.catalogue.attributes)
        return allowed & ~np.isin(items.hashes, shown) if len(shown) else allowed

    def _slots(self, ranking: Ranking, shown: int, drawn: bool) -> list[dict[str, Any]]:
        items, scores, sources = (column[0].tolist() for column in vars(ranking).values())
        return [
            self.catalogue.about(item)
            | {
                "position": position,
                "score": round(score, 6),
                "source": SOURCE_NAMES[
                    Source.EXPLORATION if drawn and source != Source.PIN else source
                ],
            }
            for position, (item, score, source) in enumerate(
                zip(items, scores, sources, strict=True), shown + 1
            )
        ]


def _time(deed: Sequence[Any]) -> int:
    return int(deed[-1])
