"""Finding an item by its title."""

import re
import unicodedata

import numpy as np
import pandas as pd

from reco.arrays import Ints
from reco.data.attributes import TITLES
from reco.data.reading.roles import plain

_YEAR = re.compile(r"\s*\(\d{4}\)\s*$")
_ARTICLES = frozenset({"the", "a", "an"})


def title_column(attributes: pd.DataFrame) -> "pd.Series[str] | None":
    texts = {plain(str(name)): cells for name, cells in attributes.items() if cells.dtype == "str"}
    return next((texts[name] for name in TITLES if name in texts), None)


def match_titles(titles: "pd.Series[str]", text: str) -> Ints:
    """The items that fit best: by the whole title, else without its year, else by some words.

    Case, accents, punctuation and articles do not count: "the matrix" finds "Matrix, The (1999)".
    """
    known = titles.fillna("").tolist()
    asked = _words(text)
    if not asked:
        return np.flatnonzero([title == text for title in known])
    words = [_words(title) for title in known]
    tests = (
        lambda n: known[n] == text,
        lambda n: words[n] == asked,
        lambda n: words[n][:-1] == asked and _YEAR.search(known[n]),
        lambda n: set(asked) <= set(words[n]),
    )
    found = ([n for n in range(len(known)) if test(n)] for test in tests)
    return np.array(next(filter(None, found), []), np.int64)


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = re.sub("[\u0300-\u036f'\N{RIGHT SINGLE QUOTATION MARK}]", "", letters)
    return [word for word in re.findall(r"\w+", bare) if word not in _ARTICLES]
