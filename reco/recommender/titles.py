"""Finding an item by its title."""

import re
import unicodedata
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Ints
from reco.data.attributes import TITLES
from reco.data.reading.roles import plain
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError

_YEAR = re.compile(r"\s*\(\d{4}\)\s*$")
_ARTICLES = frozenset({"the", "a", "an"})
_MOST_LISTED = 10


def title_column(attributes: pd.DataFrame) -> "pd.Series[str] | None":
    texts = {plain(str(name)): cells for name, cells in attributes.items() if cells.dtype == "str"}
    return next((texts[name] for name in TITLES if name in texts), None)


class Titles:
    """Case, accents, punctuation and articles do not count: "the matrix" is "Matrix, The"."""

    def __init__(self, attributes: pd.DataFrame) -> None:
        self._titles, self._count = title_column(attributes), len(attributes)
        self.column = None if self._titles is None else self._titles.name

    @cached_property
    def texts(self) -> list[str | None]:
        if self._titles is None:
            return [None] * self._count
        return list(pa.array(self._titles, from_pandas=True).to_pylist())

    def find(self, text: str, items: Vocabulary, whole: bool = False) -> int:
        """The item that has this id, or else this title."""
        if (index := items.index(text)) >= 0:
            return index
        if self.column is None:
            raise InputError(
                f"There is no item '{text}'. To find items by title, train with --items."
            )
        found = self.match(text, whole)
        if not len(found):
            raise InputError(f"No item has the id or title '{text}'.")
        if len(found) > 1:
            listed = sorted((self.texts[n], items.texts[n]) for n in found)
            lines = [f"  {item}  {title}" for title, item in listed[:_MOST_LISTED]]
            raise InputError(
                "\n".join([f"{len(found)} items fit '{text}'. Ask by id, such as:", *lines])
            )
        return int(found[0])

    def match(self, text: str, whole: bool = False) -> Ints:
        """Those that fit best: by the whole title, else without its year, else by some words."""
        asked, titles = _words(text), self.texts
        if not asked:
            return np.flatnonzero([title == text for title in titles])
        fitting = self._holding([f" {word} " for word in asked])
        words = dict(zip(fitting, self._spaced.take(fitting).to_pylist(), strict=True))
        tests = (
            lambda n: titles[n] == text,
            lambda n: words[n].split() == asked,
            lambda n: words[n].split()[:-1] == asked and _YEAR.search(titles[n] or ""),
        )
        found = ([n for n in fitting if test(n)] for test in tests)
        return np.array(next(filter(None, found), [] if whole else fitting), np.int64)

    def begun(self, text: str) -> Ints:
        """The items whose titles have words that begin like these, as someone types them."""
        return self._holding([f" {word}" for word in _words(text)])

    def _holding(self, pieces: list[str]) -> Ints:
        rows, spaced = np.arange(self._count), self._spaced
        for piece in set(pieces):
            held = pc.match_substring(spaced, piece)
            rows, spaced = rows[np.asarray(held)], spaced.filter(held)
        return rows

    @cached_property
    def _spaced(self) -> pa.Array:
        return pa.array([f" {' '.join(_words(title or ''))} " for title in self.texts], pa.string())


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = re.sub("[\u0300-\u036f'\N{RIGHT SINGLE QUOTATION MARK}]", "", letters)
    return [word for word in re.findall(r"\w+", bare) if word not in _ARTICLES]
