"""Simulated visitors of the synthetic shop. They click by its truth, never by a model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reco.arrays import Floats
from reco.data.synthetic import Shop

Post = Callable[[str, dict[str, Any]], dict[str, Any]]
"""Sends a body to a route of the server, and gives the answer."""

_POSITION_BIAS = 0.7
_HALF_TEMPTING = 400.0
"""The appeal at which half of those who look at an item click."""
_BUYING_SHARE = 0.3


class Shoppers:
    """A click takes a look, which gets rarer down the list, and then a liking."""

    def __init__(self, shop: Shop, seed: int = 0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        users, items = shop.appeal.shape
        eagerness = rng.beta(2, 2, (users, 1))
        self._liking = eagerness * shop.appeal / (shop.appeal + _HALF_TEMPTING)
        activity = np.exp(rng.standard_normal(int(users)))
        self._cumulative = np.cumsum(activity) / activity.sum()
        self._prices = rng.lognormal(3, 0.8, int(items)).round(2)

    def next_visitor(self) -> str:
        return str(1 + np.searchsorted(self._cumulative[:-1], self._rng.random()))

    def chances(self, user: str, items: Sequence[str]) -> Floats:
        """Of a click on each slot of a list."""
        looks = np.arange(1.0, len(items) + 1) ** -_POSITION_BIAS
        return np.asarray(looks * self._liking[int(user) - 1, [int(item) - 1 for item in items]])

    def visit(self, post: Post, **ask: Any) -> None:
        """Someone asks the server for a list, and it is told what they do."""
        user, rng = self.next_visitor(), self._rng
        answer = post("/v1/recommend", {"user": user, **ask})
        items, events = [slot["item"] for slot in answer["items"]], []
        for n in np.flatnonzero(rng.random(len(items)) < self.chances(user, items)):
            click = {"user": user, "item": items[n], "request_id": answer["request_id"]}
            events.append(click | {"event": "click"})
            if rng.random() < _BUYING_SHARE:
                price = float(self._prices[int(items[n]) - 1])
                events.append(click | {"event": "purchase", "revenue": price})
        if events:
            post("/v1/events", {"events": events})
