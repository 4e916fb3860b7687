"""Conditions on items' attributes, such as `price <= 20`. They are data, and never run as code."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, BeforeValidator

from reco.arrays import Bools
from reco.data.attributes import column_named, kind_of
from reco.errors import InputError

_FORM = re.compile(r"([^<>=!~]+)(<=|>=|!=|==?|<|>|~)([^<>=!].*)", re.DOTALL)
_SEVERAL = re.compile(r" (and|AND|&&?) .*[<>=~]")
# Around a whole value or one alternative. A lone quote, as in 12", is a part of the value.
_QUOTED = re.compile(r"""(^|\|)\s*(['"])(.*?)\2\s*(?=\||$)""", re.DOTALL)
_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Condition:
    attribute: str
    relation: str
    value: str
    """With `=`, `!=` and `~`, it may list alternatives as `a|b`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _FORM.fullmatch(text.strip())
        if not found:
            raise InputError(
                f"'{text}' is no condition. Write an attribute, one of = != < <= > >= ~, and a "
                "value, as in 'price <= 20'."
            )
        attribute, relation, value = (part.strip() for part in found.groups())
        if _SEVERAL.search(found[3]):
            raise InputError(f"'{text}' holds several conditions. Give each by itself, in a list.")
        return cls(attribute, relation.replace("==", "="), _QUOTED.sub(r"\1\3", value))

    def __str__(self) -> str:
        return f"{self.attribute} {self.relation} {self.value}"

    def met(self, ids: "pd.Index[str]", attributes: pd.DataFrame) -> Bools:
        """Per item. One that lacks the attribute meets only `!=`. `item` is the id."""
        # Every text contains an empty one, so a stray bar would let all items through.
        wanted = [value.strip() for value in self.value.split("|") if value.strip()] or [self.value]
        is_id = self.attribute == "item"
        column = pd.Series(ids) if is_id else column_named(attributes, self.attribute, "item")
        kind = "text" if is_id else kind_of(column)
        ordered = kind in ("number", "time")
        unsuitable = self.relation == "~" if ordered else self.relation in _ORDERS
        if kind == "vector" or unsuitable:
            raise InputError(f"'{self}': {self.relation} does not apply to a column of {kind}.")
        if self.relation in _ORDERS:
            return np.asarray(_ORDERS[self.relation](column, self._typed(self.value, kind)))
        if ordered:
            found = np.asarray(column.isin([self._typed(value, kind) for value in wanted]))
        elif is_id and self.relation != "~":
            found = np.asarray(column.isin(wanted))
        else:
            found = self._has_words(pa.chunked_array(pa.array(column)), wanted)
        return ~found if self.relation == "!=" else found

    def _has_words(self, cells: pa.ChunkedArray, wanted: list[str]) -> Bools:
        is_list = pa.types.is_list(cells.type)
        texts = pc.utf8_lower(pc.list_flatten(cells) if is_list else cells)
        # Python lowers some letters, such as İ, in another way than Arrow.
        lowered = pc.utf8_lower(pa.array(wanted, texts.type))
        if self.relation == "~":
            pattern = "|".join(map(re.escape, lowered.to_pylist()))
            fits = pc.match_substring_regex(texts, pattern).fill_null(False)
        else:
            fits = pc.is_in(texts, lowered)
        if not is_list:
            return np.array(fits)
        found = np.zeros(len(cells), np.bool_)
        found[np.asarray(pc.list_parent_indices(cells).filter(fits))] = True
        return found

    def _typed(self, value: str, kind: str) -> Any:
        try:
            if kind == "number":
                return float(value)
            return pd.to_datetime(value, format="ISO8601", utc=True)
        except ValueError:
            raise InputError(f"'{self}': '{value}' is no {kind}.") from None


Conditions: TypeAlias = Annotated[
    tuple[Annotated[str, AfterValidator(lambda text: str(Condition.parse(text)))], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
"""For a setting: one condition or several, all of which must hold."""


def meeting(conditions: Sequence[str], ids: "pd.Index[str]", attributes: pd.DataFrame) -> Bools:
    each = (Condition.parse(text).met(ids, attributes) for text in conditions)
    return reduce(np.logical_and, each, np.ones(len(ids), np.bool_))


def fitting(requirements: Sequence[str], ids: "pd.Index[str]", attributes: pd.DataFrame) -> Bools:
    """As `meeting`, but if no item does, the error says which requirement to relax."""
    fits = meeting(requirements, ids, attributes)
    if fits.any():
        return fits
    conditions = [Condition.parse(text) for text in requirements]
    failed = np.array([~condition.met(ids, attributes) for condition in conditions])
    misses = failed.sum(axis=0)
    # Among the items that miss the fewest requirements, the commonest way to miss.
    ways, counts = np.unique(failed[:, misses == misses.min()], axis=1, return_counts=True)
    way = ways[:, counts.argmax()]
    nearest = (failed == way[:, None]).all(axis=0)
    advice = [_relaxed(conditions[n], attributes[nearest]) for n in np.flatnonzero(way)]
    raise InputError(
        f"No item meets every requirement. Relax {' and '.join(advice)}; "
        f"without {'it' if len(advice) == 1 else 'them'}, {counts.max():,} would fit."
    )


def _relaxed(condition: Condition, nearest: pd.DataFrame) -> str:
    if condition.relation in _ORDERS:
        values = column_named(nearest, condition.attribute, "item").dropna()
        if len(values) and kind_of(values) == "number":
            limit = values.min() if "<" in condition.relation else values.max()
            return f"'{condition}' (the nearest is {limit:g})"
    return f"'{condition}'"
