"""The versions that are served, the event store, and what happens between them."""

import json
import logging
import threading
import time
from dataclasses import replace
from typing import Any
from uuid import uuid4

import numpy as np
from sqlalchemy.exc import SQLAlchemyError

from reco.data.attributes import column_named
from reco.data.dataset import microseconds, moment
from reco.data.item_changes import ADDED, AVAILABLE, ItemChange, as_cell, as_json
from reco.data.reading.roles import plain
from reco.errors import InputError
from reco.feedback.list_log import ListLog
from reco.feedback.store import EventStore, Posted, now
from reco.ops.settings import Settings
from reco.recommender import requests
from reco.serving.arms import interleaved, versions_for
from reco.serving.clerk import Clerk, Deeds, Served
from reco.serving.messages import Ask, Event, ItemNews, Pairs
from reco.serving.metrics import Metrics

log = logging.getLogger("reco")

_RETRY_SECONDS = 2.0
_SOME_USERS, _TELLING_HISTORY = 50, 3
_LOGGED = {"history", "item", "context", "profile", "allow", "deny", "require", "cursor", "k"}


class NotReadyError(Exception):
    """No model is loaded yet."""


class Service:
    def __init__(self, settings: Settings, store: EventStore, metrics: Metrics) -> None:
        self.settings, self.store, self.metrics = settings, store, metrics
        self.lists = ListLog(store, metrics.lost_lists.inc)
        self.problem: str | None = None
        """Why the registry's champion is not the one that is served."""
        self.aliases: dict[str, str] = {}
        self.clerks: dict[str, Clerk] = {}
        self._lock, self._rng, self._retry_at = threading.Lock(), np.random.default_rng(), 0.0

    def swap(self, aliases: dict[str, str], clerks: dict[str, Clerk]) -> None:
        """A request that is under way keeps the clerk that it has."""
        with self._lock:
            self.aliases, self.clerks = aliases, clerks

    def current(self, user: str | None = None, alias: str = "champion") -> tuple[Clerk, Deeds]:
        """The alias's clerk, told of every change so far, and the user's fresh events.

        While the store is away, lists go on from what is in memory.
        """
        with self._lock:
            clerk = self.clerks.get(self.aliases.get(alias, alias))
        if clerk is None:
            if "champion" in self.aliases:
                raise InputError(f"There is no {alias}.")
            raise NotReadyError(self.problem or "The champion is being loaded.")
        if time.monotonic() >= self._retry_at:
            try:
                revision, deeds = self.store.fresh(user, clerk.read_at)
                return (clerk if revision <= clerk.revision else self._told(clerk, revision)), deeds
            except SQLAlchemyError as error:
                log.warning("The event store is away (%s)", type(error).__name__)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
        self.metrics.stale_lists.inc()
        return clerk, []

    def recommend(self, ask: Ask) -> dict[str, Any]:
        clerk, deeds = self.current(ask.user)
        versions, teams = versions_for(clerk, ask, self.clerks.__contains__), None
        test = clerk.test.id if clerk.test and versions else None
        arms = [
            (clerk, deeds) if v == clerk.version else self.current(ask.user, v) for v in versions
        ]
        if len(arms) == 2:
            first, second = (clerk.serve(ask, deeds) for clerk, deeds in arms)
            served, teams = interleaved(first, second, ask, self._rng)
        else:
            clerk, deeds = arms[0] if arms else (clerk, deeds)
            served = clerk.serve(ask, deeds, self._rng)
        request_id, version = _request_id(), "+".join(versions) or clerk.version
        self._log(ask, served, request_id=request_id, version=version, experiment=test, teams=teams)
        return _answer(request_id, version, served)

    def preview(self, ask: Ask, alias: str) -> dict[str, Any]:
        """Nothing is explored, and nothing logged."""
        clerk, deeds = self.current(ask.user, alias)
        return _answer(None, clerk.version, clerk.serve(ask, deeds))

    def predict(self, pairs: Pairs) -> dict[str, Any]:
        clerk, deeds = self.current(pairs.user)
        model = clerk.model
        query = clerk.shelf("default").as_known(clerk.queries([pairs.user], [deeds]))
        context = requests.facts(pairs.context, model.context_columns, 1, "context")
        items = np.array([model.items.index(item) for item in pairs.items], np.int32)
        ratings, _ = model.ratings(replace(query, context=context), np.zeros_like(items), items)
        return {"version": clerk.version, "ratings": ratings.astype(float).round(4).tolist()}

    def history(self, user: str, most: int) -> list[dict[str, Any]]:
        clerk, deeds = self.current(user)
        past = clerk.queries([user], [deeds]).histories
        events = zip(
            past.items, past.liked.tolist(), past.ratings.tolist(), past.times, strict=True
        )
        return [
            clerk.catalogue.about(item)
            | {"liked": liked, "rating": rating, "timestamp": moment(when) if when else None}
            for item, liked, rating, when in list(events)[: -most - 1 : -1]
        ]

    def questions(self, k: int) -> dict[str, Any]:
        clerk, _ = self.current()
        return {"version": clerk.version, "items": clerk.questions(k)}

    def search(self, text: str, k: int) -> dict[str, Any]:
        clerk, _ = self.current()
        found = clerk.catalogue.search(text, k)
        return {"version": clerk.version, "items": list(map(clerk.catalogue.about, found))}

    def status(self) -> dict[str, Any]:
        champion, _ = self.current()
        clerks = {alias: self.current(None, alias)[0] for alias in self.aliases}
        active = np.flatnonzero(champion.model.histories.lengths >= _TELLING_HISTORY)
        users = champion.model.users.ids.take(active[:_SOME_USERS] if len(active) else [])
        return {
            "name": self.settings.registered_name,
            "versions": {
                alias: {
                    "version": clerk.version,
                    "model": clerk.model.model.kind,
                    "trained_until": clerk.model.trained_until,
                }
                for alias, clerk in clerks.items()
            },
            "placements": {name: one.source for name, one in self.settings.all_placements.items()},
            "users": [user for user in users if not champion.has_erased(user)],
            "test": champion.test and champion.test.versions,
            "problem": self.problem,
            "lost_lists": self.metrics.total("lost_lists"),
        }

    def add_events(self, events: list[Event]) -> dict[str, int]:
        """All are stored, or none."""
        self._check_ratings(events)
        received = now()
        rows = [
            {
                "user_id": event.user,
                "item_id": event.item,
                "time": microseconds(event.timestamp) if event.timestamp else received + n,
                "received": received + n,
                **event.model_dump(exclude={"user", "item", "timestamp"}),
            }
            for n, event in enumerate(events)
        ]
        stored, erased = self.store.add_events(rows)
        self.metrics.events.inc(stored)
        return {"stored": stored, "duplicates": len(rows) - stored - erased, "erased": erased}

    def change_items(self, news: list[ItemNews]) -> int:
        model, posts, posted = self.current()[0].model, [], now()
        for one in news:
            row = model.items.index(one.item)
            if row < 0:
                posts.append(Posted(ItemChange(one.item, ADDED, True), None, posted))
            if one.available is not None:
                posts.append(Posted(ItemChange(one.item, AVAILABLE, one.available), None, posted))
            for name, value in one.attributes.items():
                if plain(name) == AVAILABLE:
                    raise InputError("`available` stands beside `attributes`, not among them.")
                column = column_named(model.item_attributes, name, "item")
                if value is not None:
                    as_cell(value, column)
                change = ItemChange(one.item, str(column.name), value)
                posts.append(Posted(change, as_json(column, row), posted))
        self.store.change_items(posts)
        return len(news)

    def _told(self, clerk: Clerk, revision: int) -> Clerk:
        with self._lock:
            latest = self.clerks.get(clerk.version, clerk)
            if latest.revision < revision:
                latest = latest.told(self.store.news(latest.revision))
                if clerk.version in self.clerks:
                    self.clerks = self.clerks | {clerk.version: latest}
            return latest

    def _check_ratings(self, events: list[Event]) -> None:
        champion = self.clerks.get(self.aliases.get("champion", ""))
        scale = champion and champion.model.scale
        bounds = self.settings.data.scale or (scale and (scale.low, scale.high))
        for n, event in enumerate(events):
            if event.rating is not None and bounds and not bounds[0] <= event.rating <= bounds[1]:
                raise InputError(
                    f"events.{n}.rating: the scale is {bounds[0]:g} to {bounds[1]:g}. "
                    "`scale` under [data] states another."
                )

    def _log(self, ask: Ask, served: Served, **columns: str | None) -> None:
        slots = served.slots
        sources = [slot["source"] for slot in slots]
        self.metrics.count_list(ask.placement, sources)
        self.lists.add(
            {
                **columns,
                "time": now(),
                "user_id": ask.user,
                "model": self.settings.registered_name,
                "placement": ask.placement,
                "first_position": slots[0]["position"] if slots else 1,
                "length": len(slots),
                "fallbacks": sources.count("fallback"),
                "items": json.dumps([slot["item"] for slot in slots]),
                "sources": json.dumps(sources),
                "propensities": json.dumps(served.propensities.tolist()),
                "request": ask.model_dump_json(include=_LOGGED, exclude_defaults=True),
            }
        )


def _request_id() -> str:
    """They rise with time, which keeps the store's index cheap to extend and to join."""
    return f"{now():014x}{uuid4().hex[:18]}"


def _answer(request_id: str | None, version: str, served: Served) -> dict[str, Any]:
    return {
        "request_id": request_id,
        "version": version,
        "items": served.slots,
        "next": served.next,
    }
