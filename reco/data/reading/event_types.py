"""How much each type of event counts."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reco.arrays import Floats, Ints, pair_keys
from reco.data.reading.roles import plain
from reco.kernels.events import settle_returns

# The first that fits a type's words decides, so that "view_cart" is a view and "remove_from_cart"
# no cart. A negative weight equals that of what it takes back; a dislike takes back everything.
_USUAL = (
    (r"impressions?|shown|exposures?|served|ignored?", 0.0),
    (r"(page|product|item|detail)?view(s|ed)?|pv|visit(s|ed)?|details?", 1.0),
    (r"dislike[ds]?|hid(e|den)|downvote[ds]?|thumbs? ?down|not ?interested|block(ed)?", -100.0),
    (r"not?|fail(s|ed|ure)?|errors?|declined|abandon(ed)?", 0.0),
    (r"return(s|ed)?|refund(s|ed)?|cancel(s|l?ed|lation)?|chargeback", -5.0),
    (r"remove[a-z]*|delete[ds]?|un(like|follow|save|bookmark|favou?rite|subscribe)[a-z]*", -3.0),
    (r"skip(s|ped)?", -1.0),
    (r"search(es|ed)?|hover(ed)?", 0.5),
    (r"(add(ed)?(to)?)?(cart|basket|bag|wish ?list|watchlist)|(begin ?)?checkout(?! compl)", 3.0),
    (r"purchase[ds]?|buy|bought|order(s|ed)?|transactions?|sales?|paid|checkout", 5.0),
    (r"like[ds]?|fav(ou?rite[ds]?)?|bookmark(s|ed)?|save[ds]?|follow(s|ed)?|share[ds]?", 3.0),
    (r"comment(s|ed)?|subscribed?|upvote[ds]?|thumbs? ?up|download(s|ed)?|complete[ds]?", 3.0),
    (r"click(s|ed)?|open(s|ed)?|read|(play|listen|watch)(s|ed)?|rat(e|ed|ings?)|reviews?", 1.0),
)


def weight_of(event_type: str, stated: Mapping[str, float]) -> float | None:
    """The stated weight, or else that of a usual name. Case and punctuation do not count."""
    for name, weight in stated.items():
        if plain(name) == plain(event_type):
            return weight
    usual = _usual(event_type)
    if usual is not None and usual < 0:  # A return follows the weight that was set for purchases.
        return -max((w for name, w in stated.items() if _usual(name) == -usual), default=-usual)
    return usual


def purchase_sign(event_type: str) -> int:
    """1 for a purchase, -1 for a return, and else 0, by its name alone."""
    return {5.0: 1, -5.0: -1}.get(_usual(event_type) or 0, 0)


def _usual(event_type: str) -> float | None:
    letters = unicodedata.normalize("NFKC", event_type)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", letters).casefold()
    return next((weight for usual, weight in _USUAL if re.search(rf"\b({usual})\b", words)), None)


def settled(users: Ints, items: Ints, times: Ints | None, weights: Floats, units: Floats) -> Floats:
    """Weights by which a return also takes back the views that led to its purchase."""
    if not (weights < 0).any():
        return weights
    pairs = pair_keys(users, items)
    rows = np.flatnonzero(pd.Series(pairs).isin(pairs[weights < 0]))
    moments = np.zeros(len(rows)) if times is None else times[rows]
    rows = rows[np.lexsort((units[rows], -weights[rows], moments, pairs[rows]))]
    result = weights.astype(np.float64)
    result[rows] = settle_returns(pairs[rows], result[rows], np.abs(units[rows], dtype=float))
    return result


def settled_after(earlier: Sequence[Any], later: Sequence[Any], units: Floats) -> Floats:
    """The later events' weights, where the earlier ones' types are no longer known.

    Each side is users, items, times and weights. An earlier weight counts as so many events of
    the size that is taken back, and its remainder as lesser ones.
    """
    taken_back = later[3] < 0
    if not taken_back.any():
        return np.asarray(later[3])
    old, new = pair_keys(*earlier[:2]), pair_keys(*later[:2])
    sizes = pd.Series(np.abs(units[taken_back])).groupby(new[taken_back]).min().reindex(old)
    near = sizes.notna().to_numpy()
    *where, weights, size = (column[near] for column in (*earlier, sizes.to_numpy()))
    whole = np.trunc(weights / size) * size
    parts = (*where, whole, size), (*where, weights - whole, size * 0), (*later, units)
    columns: list[Any] = [np.concatenate(column) for column in zip(*parts, strict=True)]
    return settled(*columns)[2 * len(whole) :]
