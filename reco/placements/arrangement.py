"""One list, slot by slot, from a pool of ranked items and a placement's rules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import hstack

from reco.arrays import Bools, Floats, Ints, Sparse, as_sparse, transposed
from reco.core.ranking import Source
from reco.data import terms
from reco.data.attributes import column_named, kind_of
from reco.data.conditions import meeting
from reco.data.timing import DAY
from reco.errors import InputError
from reco.placements.catalogue import Catalogue
from reco.placements.placement import Placement
from reco.scorers.products import row_product


class Pool(NamedTuple):
    """Items that a list may take. A rank need not be whole."""

    items: Ints
    scores: Floats
    sources: Ints
    ranks: Floats

    def joined(self, other: "Pool") -> "Pool":
        return Pool._make(map(np.concatenate, zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Rules:
    """A placement's rules as arrays over one catalogue."""

    placement: Placement
    factors: Floats
    pins: dict[int, int]
    """Position to item."""
    groups: Sparse
    """Items by the values of capped attributes."""
    caps: Ints
    new: Bools
    vectors: "Sparse | None"

    @classmethod
    def of(cls, placement: Placement, catalogue: Catalogue) -> Self:
        items, attributes, model = catalogue.items, catalogue.attributes, catalogue.model
        factors, new = np.ones(len(items)), np.zeros(len(items), np.bool_)
        for boost in placement.boosts:
            factors[meeting(boost.when, items.ids, attributes)] *= boost.factor
        if placement.new_share:
            young = model.sources.first_seen > model.now - placement.new_days * DAY
            new[:] = True
            new[: len(young)] = (young & (model.now > 0)) | (catalogue.trained.takers == 0)
        blocks = [_groups(catalogue, name) for name in placement.cap]
        pinned = {pin.position: items.index(pin.item) for pin in placement.pins}
        return cls(
            placement,
            factors,
            {position: item for position, item in sorted(pinned.items()) if item >= 0},
            as_sparse(hstack(blocks) if blocks else (len(items), 1)),
            np.repeat(list(placement.cap.values()), [block.shape[1] for block in blocks] or 0),
            new,
            catalogue.vectors if placement.diversity else None,
        )

    def arranged(
        self,
        pool: Pool,
        free: Bools,
        positions: range,
        last_pin: int,
        more: Callable[[Bools], Pool],
    ) -> list[tuple[int, float, int]]:
        """Each slot's item, score and source. `free` tells what may be offered, and is used up.

        When the pool holds nothing suitable, `more` gives the best of the items in a mask.
        """
        pins = {at: item for at, item in self.pins.items() if free[item] and at >= positions.start}
        free[list(pins.values())] = False
        pins = {at: item for at, item in pins.items() if at <= last_pin}
        choice, slots = _Choice(self, pool, free, more), []
        for item in pins.values():
            choice.take(item)
        share = self.placement.new_share
        for at in positions:
            slot = (pins[at], 0.0, int(Source.PIN)) if at in pins else None
            if slot is None and int(at * share + 1e-9) > int((at - 1) * share + 1e-9):
                slot = choice.best(new=True)
            if slot := slot or choice.best(new=False):
                slots.append(slot)
        return slots

    @cached_property
    def members(self) -> Sparse:
        return transposed(self.groups)


class _Choice:
    """Greedily by maximal marginal relevance (Carbonell and Goldstein, 1998), under the caps."""

    def __init__(
        self, rules: Rules, pool: Pool, free: Bools, more: Callable[[Bools], Pool]
    ) -> None:
        self._rules, self._free, self._more = rules, free, more
        self._room, self._taken = rules.caps.copy(), list[int]()
        self._spent = {True: False, False: False}
        self._use(pool)

    def best(self, new: bool) -> tuple[int, float, int] | None:
        rules = self._rules
        if self._spent[new]:
            return None
        fitting = self._fitting(new)
        if not fitting.any():
            wanted = self._free & rules.new if new else self._free
            if wanted.any():
                further = self._more(wanted)
                deeper = further._replace(ranks=further.ranks + len(self._pool.items))
                self._use(self._pool.joined(deeper))
                fitting = self._fitting(new)
            if not fitting.any():
                self._spent[new] = True
                return None
        n = int(np.where(fitting, self._worth - self._penalties, -np.inf).argmax())
        items, scores, sources, _ = self._pool
        self.take(int(items[n]))
        return int(items[n]), float(scores[n]), int(Source.NEW if new else sources[n])

    def take(self, item: int) -> None:
        rules, self._free[item] = self._rules, False
        self._taken.append(item)
        for group in _row(rules.groups, item):
            self._room[group] -= 1
            if self._room[group] == 0:
                self._free[_row(rules.members, group)] = False
        self._penalise(item)

    def _fitting(self, new: bool) -> Bools:
        fitting = self._free[self._pool.items]
        return fitting & self._rules.new[self._pool.items] if new else fitting

    def _use(self, pool: Pool) -> None:
        rules, self._pool = self._rules, pool
        # As in DCG, so that scores of any scale are treated alike.
        relevance = 1 / np.log2(1 + np.maximum(pool.ranks / rules.factors[pool.items], 0.01))
        self._worth = (1 - rules.placement.diversity) * relevance
        self._penalties = np.zeros(len(pool.items))
        if rules.vectors is not None:
            self._by_term = transposed(rules.vectors[pool.items])
            for item in self._taken:
                self._penalise(item)

    def _penalise(self, item: int) -> None:
        if (vectors := self._rules.vectors) is not None:
            cosines = row_product(vectors, item, self._by_term)
            np.maximum(
                self._penalties, self._rules.placement.diversity * cosines, out=self._penalties
            )


def _row(matrix: Sparse, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _groups(catalogue: Catalogue, name: str) -> Sparse:
    column = column_named(catalogue.attributes, name, "item")
    if (kind := kind_of(column)) in ("time", "vector"):
        raise InputError(f"A cap counts categories, and '{name}' holds {kind}s.")
    if kind == "list":
        return terms.counted(terms.members(column), len(column))[0]
    codes, values = (column if kind == "number" else column.str.casefold()).factorize()
    rows = np.flatnonzero(codes >= 0)
    return terms.count_matrix(rows, codes[rows], len(column), len(values))
