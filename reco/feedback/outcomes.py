"""What came of the served lists. The database does the joining and the adding up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sqlalchemy import (
    ColumnElement,
    Double,
    Integer,
    Subquery,
    case,
    cast,
    func,
    literal_column,
    select,
)

from reco.data.feedback import unit_weight
from reco.data.reading.event_types import purchase_sign
from reco.feedback import tables
from reco.feedback.store import EventStore

OUTCOMES = ("clicks", "purchases", "high_ratings", "revenue")

_events, _lists = tables.events.c, tables.lists.c
# Where an event's item stands in its list, from 0. Null if the list did not hold it.
_SLOT = {
    "sqlite": "(SELECT key FROM json_each(reco_lists.items) WHERE value = reco_events.item_id)",
    "postgresql": "array_position(ARRAY(SELECT json_array_elements_text(reco_lists.items::json)), "
    "reco_events.item_id) - 1",
}


@dataclass(frozen=True)
class Outcomes:
    """An event counts for a list if it names its request and one of its items, in time."""

    store: EventStore
    weights: Mapping[str, float]
    window_hours: float = 24.0
    like_from: float | None = None

    def by(self, keys: list[str], chosen: ColumnElement[bool], until: int = 2**62) -> pd.DataFrame:
        """Per value of these columns: the chosen lists' `impressions`, `fallbacks` and outcomes.

        Only events that came in before `until` count.
        """
        slots = self._slots(keys, chosen & (_events.received < until))
        earned = self._summed(slots, [slots.c[key] for key in keys])
        lists = self.shown(keys, chosen)
        return lists.merge(earned, "left", on=keys).fillna(dict.fromkeys(OUTCOMES, 0.0))

    def shown(self, keys: list[str], chosen: ColumnElement[bool]) -> pd.DataFrame:
        """As `by`, without the outcomes."""
        columns = [_lists[key] for key in keys]
        sums = _sum(_lists.length, "impressions"), _sum(_lists.fallbacks, "fallbacks")
        return self.store.frame(select(*columns, *sums).where(chosen).group_by(*columns))

    def by_team(self, chosen: ColumnElement[bool]) -> pd.DataFrame:
        """Of interleaved lists, per `user_id` and `team`. It lacks those who earned nothing."""
        slots = self._slots(["user_id", "teams"], chosen)
        team = func.substr(slots.c.teams, slots.c.slot + 1, 1, type_=_lists.teams.type)
        teams = select(slots, team.label("team")).subquery()
        return self._summed(teams, [teams.c.user_id, teams.c.team])

    def by_slot(self, chosen: ColumnElement[bool]) -> pd.DataFrame:
        """Per `request_id` and `slot`, for the slots that have events."""
        return self.store.frame(select(self._slots([], chosen)))

    def _summed(self, slots: Subquery, keys: list[Any]) -> pd.DataFrame:
        sums = (_sum(slots.c[name], name) for name in OUTCOMES)
        return self.store.frame(select(*keys, *sums).group_by(*keys))

    def _slots(self, keys: list[str], chosen: ColumnElement[bool]) -> Subquery:
        """A slot counts one click at most, however many events it has."""
        slot = literal_column(_SLOT[self.store.engine.dialect.name], Integer).label("slot")
        kind, types = _events.event, self._types
        idle = [name for name in types if unit_weight(name, self.weights) <= 0]
        sign = case(
            *((kind.in_([n for n in types if purchase_sign(n) == s]), s) for s in (1, -1)), else_=0
        )
        high = _events.rating >= (1e300 if self.like_from is None else self.like_from)
        values = {
            "clicks": func.max(case((kind.in_(idle), 0), else_=1)),
            "purchases": func.sum(sign),
            "high_ratings": func.max(case((high, 1), else_=0)),
            # A return's revenue may come with either sign.
            "revenue": func.sum(
                case((sign < 0, -func.abs(_events.revenue)), else_=_events.revenue)
            ),
        }
        in_time = _events.time - _lists.time <= int(self.window_hours * 3600e6)
        names = [_lists.request_id, *(_lists[key] for key in keys)]
        found = (
            select(
                *names,
                slot,
                *(cast(func.coalesce(v, 0), Double).label(n) for n, v in values.items()),
            )
            .join_from(tables.events, tables.lists, _events.request_id == _lists.request_id)
            .where(chosen, in_time)
            .group_by(_lists.request_id, _events.item_id)
            .subquery()
        )
        return select(found).where(found.c.slot.is_not(None)).subquery()

    @cached_property
    def _types(self) -> list[str]:
        return self.store.frame(select(_events.event).distinct())["event"].dropna().tolist()


def _sum(column: ColumnElement[Any], name: str) -> ColumnElement[float]:
    return cast(func.sum(column), Double).label(name)
