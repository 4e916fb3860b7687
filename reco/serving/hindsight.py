"""The lists that a version would have given to logged requests, for off-policy estimates."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

from reco.errors import InputError
from reco.feedback import tables
from reco.feedback.outcomes import Outcomes
from reco.feedback.store import EventStore
from reco.ops.settings import Settings
from reco.serving.clerk import Clerk
from reco.serving.messages import Ask, SimilarAsk

_MOST_LISTS = 100_000
_lists = tables.lists.c


def own_log(
    store: EventStore, settings: Settings, clerk: Clerk | None, placement: str
) -> pd.DataFrame:
    """The latest impressions, with the `target` that the clerk would have put in each slot.

    Only lists after its training count, since it knows what became of the earlier ones.
    """
    since = max(clerk.read_at, clerk.model.now) if clerk else 0
    chosen = (
        (_lists.model == settings.registered_name)
        & (_lists.placement == placement)
        & _lists.teams.is_(None)
        & (_lists.time >= since)
    )
    lists = store.frame(
        select(tables.lists).where(chosen).order_by(_lists.time.desc()).limit(_MOST_LISTS)
    )
    if not lists["length"].any():
        after = f" since version {clerk.version} was trained" if clerk else ""
        raise InputError(f"The server has logged no list of the placement '{placement}'{after}.")
    rows = np.repeat(np.arange(len(lists)), lists["length"])
    log = pd.DataFrame(
        {
            "request_id": lists["request_id"].array.take(rows),
            "user": lists["user_id"].fillna(lists["request_id"]).array.take(rows),
            "slot": np.concatenate([np.arange(length) for length in lists["length"]]),
            "item": _flat(lists["items"]),
            "propensity": _flat(lists["propensities"]),
        }
    )
    log["position"] = log["slot"] + lists["first_position"].to_numpy()[rows]
    if clerk:
        log["target"] = pd.array(_targets(store, clerk, lists, placement), "str")
    clicks = Outcomes(store, settings.data.weights).by_slot(
        chosen & (_lists.time >= int(lists["time"].min()))
    )
    log = log.merge(clicks[["request_id", "slot", "clicks"]], "left")
    return log.assign(reward=log.pop("clicks").fillna(0))


def with_targets(log: pd.DataFrame, clerk: Clerk, placement: str) -> pd.DataFrame:
    """For an outside log, from each user's stored history. Its positions begin at 0 or at 1."""
    slots = (log["position"] - min(log["position"].min(), 1)).to_numpy().astype(np.int64)
    rows, users = pd.factorize(log["user"])
    queries = clerk.queries(users.tolist(), [[]] * len(users))
    lists = clerk.shelf(placement).rank(queries, int(slots.max()) + 1).items
    items = np.where(slots < lists.shape[1], lists[rows, np.minimum(slots, lists.shape[1] - 1)], -1)
    return log.assign(target=clerk.catalogue.items.ids.take(items).where(items >= 0))


def _flat(arrays: "pd.Series[str]") -> list[Any]:
    return [value for text in arrays for value in json.loads(text)]


def _targets(
    store: EventStore, clerk: Clerk, lists: pd.DataFrame, placement: str
) -> list[str | None]:
    """Each from what was known of its user at that moment."""
    deeds = defaultdict[str, list[Any]](list)
    for user, received, *deed in store.fresh_of_all(clerk.read_at):
        deeds[user].append((received, deed))
    targets: list[str | None] = []
    columns = (lists[name] for name in ("user_id", "time", "request", "length"))
    for user, time, request, length in zip(*columns, strict=True):
        stated = json.loads(request) | {"user": user if isinstance(user, str) else None}
        ask = (SimilarAsk if "item" in stated else Ask).model_construct(
            **stated, placement=placement
        )
        known = [deed for received, deed in deeds.get(user, ()) if received < time]
        items: list[str | None] = [slot["item"] for slot in clerk.serve(ask, known).slots]
        targets += (items + [None] * length)[:length]
    return targets
