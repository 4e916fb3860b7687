"""A seeded, made-up shop: tastes, trends, item text, and users and items that arrive late."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reco.arrays import Floats, Ints

_GOODS = {
    "Kitchen": ["kettle", "skillet", "teapot", "whisk", "colander"],
    "Garden": ["trowel", "planter", "sprinkler", "trellis", "rake"],
    "Camping": ["tent", "lantern", "hammock", "flask", "compass"],
    "Cycling": ["saddle", "helmet", "pannier", "bell", "pump"],
    "Office": ["notebook", "stapler", "binder", "pen", "organiser"],
    "Music": ["ukulele", "metronome", "harmonica", "tuner", "drum"],
    "Games": ["puzzle", "chessboard", "dice", "dominoes", "kite"],
    "Pets": ["collar", "leash", "aquarium", "kennel", "feeder"],
    "Bath": ["towel", "sponge", "robe", "mirror", "razor"],
    "Crafts": ["easel", "loom", "chisel", "palette", "thimble"],
}
_STYLES = ["Rustic", "Modern", "Vintage", "Compact", "Deluxe", "Recycled"]
_OPENING = pd.Timestamp("2024-01-01", tz="UTC")
_DAYS = 180


@dataclass(frozen=True)
class Shop:
    events: pd.DataFrame
    """Columns `user`, `item` and `timestamp`."""
    items: pd.DataFrame
    """Columns `item`, `title`, `category` and `style`."""
    appeal: Floats
    """Users by items, each in the order of its number: the truth, on the last day."""


def synthetic_shop(users: int = 4000, items: int = 600, seed: int = 0) -> Shop:
    """Each user favours two categories, a style and a niche that the item text does not show."""
    rng = np.random.default_rng(seed)
    categories = rng.integers(len(_GOODS), size=items)
    styles = rng.integers(len(_STYLES), size=items)
    niches = rng.integers(8, size=items)
    appeal = _daily_appeal(rng, items)

    visits, truth = [], np.empty((users, items), np.float32)
    for user in range(users):
        taste = np.exp(
            3.0 * np.isin(categories, rng.choice(len(_GOODS), 2))
            + 1.2 * (styles == rng.integers(len(_STYLES)))
            + 2.0 * (niches == rng.integers(8))
        )
        truth[user] = taste * appeal[-1]
        joined = max(int(rng.integers(-_DAYS, _DAYS)), 0)
        for day in np.sort(rng.integers(joined, _DAYS, size=1 + int(rng.lognormal(1.4, 0.7)))):
            # The largest of these are a weighted draw without replacement.
            draw = taste * appeal[day] / rng.exponential(size=items)
            basket = np.argsort(-draw)[: min(1 + rng.poisson(1.5), np.count_nonzero(draw))]
            taste[basket] = 0
            second = day * 86_400 + rng.integers(8 * 3600, 22 * 3600)
            visits += [(user + 1, item + 1, second + 60 * n) for n, item in enumerate(basket)]

    log = pd.DataFrame(visits, columns=["user", "item", "second"]).sort_values("second")
    log["timestamp"] = _OPENING + pd.to_timedelta(log.pop("second"), unit="s")
    return Shop(log.reset_index(drop=True), _catalogue(rng, categories, styles), truth)


def _daily_appeal(rng: np.random.Generator, items: int) -> Floats:
    """Days by items: a long-tailed base, a passing fashion, and nothing before the launch."""
    days = np.arange(_DAYS)[:, None]
    launched = days >= rng.integers(-4 * _DAYS, _DAYS, size=items)
    fashion = np.exp(-(((days - rng.integers(_DAYS, size=items)) / 20) ** 2))
    return np.asarray(rng.lognormal(0, 0.9, items) * (1 + 2 * fashion) * launched)


def _catalogue(rng: np.random.Generator, categories: Ints, styles: Ints) -> pd.DataFrame:
    names = list(_GOODS)
    rows = [
        (n, f"{_STYLES[s]} {rng.choice(_GOODS[names[c]])} {n}", names[c], _STYLES[s])
        for n, (c, s) in enumerate(zip(categories, styles, strict=True), start=1)
    ]
    return pd.DataFrame(rows, columns=["item", "title", "category", "style"])
