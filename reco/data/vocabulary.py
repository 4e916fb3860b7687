"""Ids, which are always text, and their indices."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Hashes, Ints

Id: TypeAlias = str | int | float
Ids: TypeAlias = Id | Iterable[Id]

_MANY = 10_000


def as_ids(values: Ids) -> "pd.Index[str]":
    """One id or many, as text: 196, 196.0 and "196" are the same id."""
    if isinstance(values, pd.Index | pd.Series) and values.dtype == "str":
        return pd.Index(pd.Series(values).str.strip()).rename(None)
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return pd.Index([id_text(value) for value in many], dtype="str")


def id_text(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def hash_ids(ids: "pd.Index[str]") -> Hashes:
    """A number per id that is the same in every process and every run."""
    return pd.util.hash_array(ids.to_numpy(dtype=object), categorize=False)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct ids, each at its index."""

    ids: "pd.Index[str]"

    @classmethod
    def of(cls, ids: "pd.Index[str]") -> Self:
        """The distinct ids in the order of their hashes.

        Ties in a ranking fall by index. In file or text order they would favour old, popular
        items, and flatter a model that knows nothing.
        """
        distinct = ids.unique()
        hashes = hash_ids(distinct)
        order = np.argsort(hashes)
        vocabulary = cls(distinct.take(order))
        vars(vocabulary)["hashes"] = hashes[order]
        return vocabulary

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def hashes(self) -> Hashes:
        return hash_ids(self.ids)

    @cached_property
    def texts(self) -> list[str]:
        return self.ids.tolist()

    def index(self, id: str) -> int:
        """As `find`, for one id and many times faster."""
        try:
            return cast(int, self.ids.get_loc(id))
        except KeyError:
            return -1

    def find(self, ids: "pd.Index[str]") -> Ints:
        """The index of each id, or -1."""
        if ids is self.ids:
            return np.arange(len(ids), dtype=np.int32)
        if len(ids) > max(_MANY, len(self) / 4):  # pandas would make a Python string of each.
            asked, known = (pa.array(one, pa.large_string()) for one in (ids, self.ids))
            return np.array(pc.index_in(asked, known).fill_null(-1))
        return self.ids.get_indexer(ids).astype(np.int32)

    def extended(self, ids: "pd.Index[str]") -> Self:
        """This vocabulary with the unknown ids added at its end, so that no index moves."""
        unknown = ids[self.find(ids) < 0].unique()
        return type(self)(self.ids.append(unknown)) if len(unknown) else self
