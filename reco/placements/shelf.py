"""A placement's lists, for the server, the batch export and offline evaluation alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

import numpy as np

from reco.arrays import Bools, Ints, starts_of
from reco.core.model import Model
from reco.core.ranking import Ranking, Source
from reco.core.scorer import Scorer
from reco.data.conditions import meeting
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.placements.arrangement import Pool, Rules
from reco.placements.catalogue import Catalogue
from reco.placements.placement import Placement
from reco.recommender.explanations import explanations
from reco.recommender.recommender import Recommender
from reco.scorers.seeded import Seeded

_POOL, _DEEPEST = 100, 2000
_SLOTS_PER_ADDED_ITEM = 5
_REASONS = {Source.PIN: "Featured", Source.NEW: "New"}


@dataclass(frozen=True, eq=False)
class Shelf:
    """Its queries and its lists are in the catalogue's indices."""

    catalogue: Catalogue
    placement: Placement

    def rank(
        self, queries: Queries, k: int, seeds: int = 1, shown: int = 0, depth: int = 0
    ) -> Ranking:
        """The next k slots after `shown` ones, and up to `depth` what would follow without pins.

        `similar` and `bought_together` start from each history's last `seeds` likes.
        """
        model, queries = self._source(seeds), self._limited(queries, seeds)
        known, last_pin = self.as_known(queries), shown + k
        k = min(max(k, depth), len(self.catalogue.items))
        if not (self.placement.reorders or self.catalogue.twins):
            return model.rank(known, k)
        pools = model.rank(known, self._depth(k))
        shape = len(queries), k
        lists = Ranking(np.full(shape, -1), np.zeros(shape, np.float32), np.zeros(shape, np.int8))
        for row in range(len(queries)):
            query, free = queries.block(slice(row, row + 1)), np.array(queries.allowed)
            free[query.ruled_out.items] = False
            pool = self._pool(pools, row, query.histories, free)
            more = partial(self._more, model, query, k)
            slots = self._rules.arranged(
                pool, free, range(shown + 1, shown + k + 1), last_pin, more
            )
            for column, values in zip(vars(lists).values(), zip(*slots, strict=True), strict=False):
                column[row, : len(slots)] = values
        return lists

    def reasons(self, query: Queries, ranking: Ranking, seeds: int = 1) -> list[str]:
        """For one query's list."""
        catalogue, (items,), (sources,) = self.catalogue, ranking.items, ranking.sources
        own = (sources <= Source.FALLBACK) & (items >= 0)
        stood_for = {twin: item for item, twin in self._stand_ins(query.histories)}

        def name(index: int) -> str:
            item = stood_for.get(index, index)
            return catalogue.titles.texts[item] or catalogue.items.texts[item]

        model, known = self._source(seeds), self.as_known(self._limited(query, seeds))
        theirs = replace(ranking, items=np.where(own, items, -1)[None])
        found = iter(explanations(model, known, theirs, name)["reason"])
        return [
            next(found) if is_own else _REASONS[Source(source)]
            for is_own, source in zip(own[items >= 0], sources[items >= 0], strict=True)
        ]

    @cached_property
    def eligible(self) -> Bools:
        """The model's own requirements count too, on today's attributes."""
        catalogue = self.catalogue
        conditions = [*self.placement.require, *_requirements(catalogue.model.model)]
        return catalogue.available & meeting(conditions, catalogue.items.ids, catalogue.attributes)

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self.placement, self.catalogue)

    def _source(self, seeds: int) -> Recommender:
        model, scorer = self.catalogue.model, self._scorer(seeds)
        return model if scorer is model.scorer else replace(model, scorer=scorer)

    def _scorer(self, seeds: int) -> Scorer:
        model = self.catalogue.model
        match self.placement.source:
            case "similar":
                return Seeded(model.scorer, alike=seeds == 1)
            case "bought_together":
                return Seeded(model.sources.together, alike=False)
            case "trending":
                return model.sources.trending
        return model.scorer

    def _limited(self, queries: Queries, seeds: int) -> Queries:
        allowed = self.eligible if queries.allowed is None else self.eligible & queries.allowed
        queries = replace(queries, allowed=allowed, vetted=True)
        if self.placement.source not in ("similar", "bought_together"):
            return queries
        histories, liked = queries.histories, queries.histories.liked
        so_far = starts_of(liked)
        is_seed = liked & (so_far[histories.starts[1:]][histories.rows] - so_far[1:] < seeds)
        # The rest is only seen. What was bought before may come again, but not the seeds.
        seen = replace(histories, weights=histories.weights * is_seed)
        seen = seen.where(is_seed | ~liked) if queries.repeats else seen
        return replace(queries, histories=seen, repeats=False, fingerprint=None)

    def as_known(self, queries: Queries) -> Queries:
        """As the model can take them: each newcomer in a history gives way to its first twin."""
        catalogue, count = self.catalogue, len(self.catalogue.model.items)
        if count == len(catalogue.items) and not catalogue.twins:
            return queries
        histories, fingerprint = replace(queries.histories, item_count=count), queries.fingerprint
        indices = self._known_indices
        if (indices[histories.items] != histories.items).any():
            histories, fingerprint = histories.recoded(indices, count).merged(), None
        allowed = None if queries.allowed is None else queries.allowed[:count]
        return replace(queries, histories=histories, allowed=allowed, fingerprint=fingerprint)

    @cached_property
    def _known_indices(self) -> Ints:
        indices = np.arange(len(self.catalogue.items), dtype=np.int32)
        indices[len(self.catalogue.model.items) :] = -1
        items, twins = self.catalogue.newcomers
        indices[items] = np.where(twins[:, 0] >= 0, twins[:, 0], indices[items])
        return indices

    def _stand_ins(self, history: Histories) -> list[tuple[int, int]]:
        """Each newcomer that one asker likes, with its twin unless they took that too."""
        liked = history.items[history.liked][::-1]
        liked = liked[self._known_indices[liked] != liked]
        pairs = zip(liked.tolist(), self._known_indices[liked].tolist(), strict=True)
        return [(item, twin) for item, twin in pairs if twin >= 0 and twin not in history.items]

    def _depth(self, k: int) -> int:
        placement = self.placement
        lift = prod(max(boost.factor, 1) for boost in placement.boosts)
        wide = placement.diversity or placement.cap or placement.new_share or placement.boosts
        return max(k, min(max(int(k * lift), _POOL if wide else 2 * k), _DEEPEST))

    def _pool(self, ranking: Ranking, row: int, history: Histories, free: Bools) -> Pool:
        """A newcomer ranks just under its best twin, but they fill at most every fifth slot."""
        pool, (items, twins) = _row_of(ranking, row), self.catalogue.newcomers
        if not len(items):
            return pool
        ranks, beyond = np.full(len(free) + 1, np.inf), float(len(pool.items) + 1)
        ranks[pool.items] = pool.ranks
        added, best = items[free[items]], ranks[twins[free[items]]].min(axis=1)
        order = np.argsort(best, kind="stable")[:_POOL]
        spaced = _SLOTS_PER_ADDED_ITEM * np.arange(1, len(order) + 1) - 1
        places = np.minimum(np.maximum(best[order], spaced), beyond + spaced) + 0.5
        pool = pool.joined(_unscored(added[order], Source.NEW, places))
        # The model takes a stand-in for seen, though nothing is more like what it stands for.
        stand_ins = np.array([twin for _, twin in self._stand_ins(history)], np.int64)
        return pool.joined(_unscored(stand_ins, Source.MODEL, 2.5 + 2 * np.arange(len(stand_ins))))

    def _more(self, model: Recommender, query: Queries, k: int, wanted: Bools) -> Pool:
        count = len(model.items)
        pool = _row_of(model.rank(self.as_known(replace(query, allowed=wanted)), self._depth(k)), 0)
        added = count + np.flatnonzero(wanted[count:])[::-1][:_POOL]
        places = len(pool.items) + 1.0 + np.arange(len(added))
        return pool.joined(_unscored(added, Source.NEW, places))


def _row_of(ranking: Ranking, row: int) -> Pool:
    filled = ranking.items[row] >= 0
    items, scores, sources = (column[row][filled] for column in vars(ranking).values())
    return Pool(items, scores, sources, np.arange(1.0, len(items) + 1))


def _unscored(items: Ints, source: Source, ranks: np.ndarray) -> Pool:
    return Pool(items, np.zeros(len(items), np.float32), np.full(len(items), source), ranks)


def _requirements(model: Model) -> Iterator[str]:
    yield from getattr(model, "require", ())
    for part in model.nested:
        yield from _requirements(part)
