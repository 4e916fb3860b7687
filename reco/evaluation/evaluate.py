"""Judging lists against held-out events, over the whole catalogue."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from html import escape
from math import isnan

import numpy as np
import pandas as pd

from reco.arrays import Bools, Floats, Ints, starts_of
from reco.core.ranking import rank
from reco.data import likeness
from reco.data.dataset import Dataset
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.data.splits import new_events
from reco.data.vocabulary import Vocabulary, as_ids
from reco.errors import InputError
from reco.evaluation import beyond
from reco.evaluation.estimates import Estimate, mean
from reco.evaluation.metrics import coverage, list_metrics, rating_errors
from reco.placements.catalogue import Catalogue
from reco.placements.placement import Placement
from reco.placements.shelf import Shelf
from reco.recommender.recommender import Recommender
from reco.scorers.popularity import Popularity

_LONG_TAIL = 0.8
"""The less liked share of the items that anyone likes."""

_HEADER = "metric", "value", "95% interval"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, Estimate]):
    """Metric name to estimate, over the users who like something in the held-out events."""

    k: int
    per_user: pd.DataFrame
    """Each user's value of each list metric, and whether they are `warm`: liked before."""
    totals: dict[str, Estimate]
    groups: dict[str, dict[str, Estimate]]
    """NDCG and recall for `warm_users`, `cold_users`, `cold_items` and the `long_tail`."""

    def __getitem__(self, metric: str) -> Estimate:
        return self.totals[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.totals)

    def __len__(self) -> int:
        return len(self.totals)

    def __repr__(self) -> str:
        rows = [_HEADER, *self._rows()]
        width = max(len(name) for name, _, _ in rows)
        lines = [f"{name:<{width}}  {value:>7}  {interval}" for name, value, interval in rows]
        return "\n".join([self._caption(), *lines])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(row(cells, "td") for cells in self._rows())
        return (
            f"<table><caption>{self._caption()}</caption>"
            f"<thead>{row(_HEADER, 'th')}</thead><tbody>{body}</tbody></table>"
        )

    def _caption(self) -> str:
        return f"{len(self.per_user):,} users, k = {self.k}"

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        of_groups = {
            f"{metric}, {group}": estimate
            for group, estimates in self.groups.items()
            for metric, estimate in estimates.items()
        }
        for name, found in (self.totals | of_groups).items():
            value = "-" if isnan(found.value) else f"{found.value:.4f}"
            interval = "-" if isnan(found.low) else f"{found.low:.4f} to {found.high:.4f}"
            yield name, value, interval


def evaluate_model(
    model: Recommender,
    test: Dataset,
    k: int = 10,
    full: bool = True,
    placement: Placement | None = None,
    raters: int | None = None,
) -> Evaluation:
    """Judges what would be served, fallback included, on the occasion of each user's next event.

    Unless `full`, only hits and coverage are measured. Ratings are of at most so many `raters`.
    """
    users = model.users.find(test.users.ids)
    past = model.histories.take(users)
    truth = _truth(test, model.items.extended(test.items.ids), past, model)
    judged = np.flatnonzero(truth.like_counts)
    context = test.occasions(test.events.starts[judged])
    queries = replace(model.queries(users[judged]), context=context)
    ranker = Shelf(Catalogue.of(model), placement) if placement else model
    lists = ranker.rank(queries, k).items
    result = _judge(lists, judged, truth, past, test.users, k, len(model.items))
    if not full:
        return result
    _describe(result, lists, truth.take(judged), queries.histories, model)
    if placement is None:  # Rules arrange a page, and give no order of the whole catalogue.
        sample = slice(0, min(len(judged), beyond.MOST_USERS))
        areas = beyond.areas_under_roc(model, queries.block(sample), truth.take(judged[sample]))
        result.totals["auc"] = mean(areas)
    result.totals.update(_judge_ratings(model, users, truth, raters))
    return result


def evaluate_lists(
    table: pd.DataFrame, test: Dataset, k: int = 10, train: Dataset | None = None
) -> Evaluation:
    """Judges another tool's lists: `user` and `item`, ordered by `rank`, `score` or their rows.

    With `train`, its events are no hits and its items are the catalogue, as for our own models.
    """
    if not {"user", "item"} <= set(table.columns):
        raise InputError("A table of lists needs the columns 'user' and 'item'.")
    if "rank" in table or "score" in table:
        by_rank = "rank" in table
        table = table.sort_values(
            "rank" if by_rank else "score", key=pd.to_numeric, ascending=by_rank, kind="stable"
        )
    listed = as_ids(table["item"])
    if train is None:
        catalogue = test.items.extended(listed)
        past = test.histories.take(np.full(len(test.users), -1))
    else:
        catalogue = train.items
        past = train.histories.take(train.users.find(test.users.ids))
    items = catalogue.extended(test.items.ids).extended(listed)
    truth = _truth(test, items, past, test if train is None else train)

    slots = pd.DataFrame(
        {"user": test.users.find(as_ids(table["user"])), "item": items.find(listed)}
    )
    slots["position"] = slots.groupby("user").cumcount()
    # A repeated item wastes its slot.
    slots = slots[(slots["user"] >= 0) & (slots["position"] < k)].drop_duplicates(["user", "item"])
    lists = np.full((len(test.users), np.max(slots["position"].to_numpy(), initial=0) + 1), -1)
    lists[slots["user"], slots["position"]] = slots["item"]
    judged = np.flatnonzero(truth.like_counts)
    result = _judge(lists[judged], judged, truth, past, test.users, k, len(catalogue))
    if train is not None:
        _describe(result, lists[judged], truth.take(judged), past.take(judged), train)
    return result


def hits_in(lists: Ints, truth: Histories) -> Bools:
    """Which slots hold an item that the same row of `truth` likes."""
    hits = np.zeros(lists.shape, np.bool_)
    hits[lists >= 0] = _as_likes(lists, truth.item_count).among(truth.where(truth.liked))
    return hits


def _as_likes(lists: Ints, item_count: int) -> Histories:
    filled = lists >= 0
    return Histories.of_items(starts_of(filled.sum(axis=1)), lists[filled], item_count)


def _truth(
    test: Dataset, items: Vocabulary, past: Histories, trained: Recommender | Dataset
) -> Histories:
    """The test events in `items`' indices, read by the training data's rules."""
    future = test.histories.recoded(items.find(test.items.ids), len(items))
    if trained.scale:
        future = replace(future, like_from=trained.scale.like_from)
    return new_events(future, replace(past, item_count=len(items)), trained.repeats)


def _judge(
    lists: Ints,
    judged: Ints,
    truth: Histories,
    past: Histories,
    users: Vocabulary,
    k: int,
    catalogue: int,
) -> Evaluation:
    relevant = truth.like_counts[judged]
    values: dict[str, Floats] = list_metrics(hits_in(lists, truth.take(judged)), relevant, k)
    totals = {name: mean(per_user) for name, per_user in values.items()}
    listed = np.where(lists < catalogue, lists, -1)
    totals |= {"coverage": coverage(listed, catalogue), "gini": beyond.gini(listed, catalogue)}
    warm = past.like_counts[judged] > 0
    per_user = pd.DataFrame({**values, "warm": warm}, index=users.ids.take(judged).rename("user"))
    groups = {"warm_users": _group(values, warm), "cold_users": _group(values, ~warm)}
    return Evaluation(k, per_user, totals, groups)


def _judge_ratings(
    model: Recommender, users: Ints, truth: Histories, raters: int | None
) -> dict[str, Estimate]:
    rated = truth.only_rated()
    if raters:
        rated = rated.where(rated.of_first(raters))
    if not (model.scale and model.biases and len(rated.items)):
        return {}
    items = np.where(rated.items < len(model.items), rated.items, -1)
    predicted, supported = model.predict_indices(users[rated.rows], items)
    errors = predicted.astype(np.float64) - rated.ratings
    return rating_errors(rated.rows, errors, supported, model.scale.high - model.scale.low)


def _describe(
    result: Evaluation,
    lists: Ints,
    truth: Histories,
    past: Histories,
    trained: Recommender | Dataset,
) -> None:
    """Adds what can be told only by knowing the training data."""
    stored, k = trained.histories, result.k
    width, active = stored.item_count, int(np.count_nonzero(stored.lengths))
    likes = np.bincount(stored.strengths.indices, minlength=truth.item_count)
    obvious = rank(Popularity(likes[:width].astype(np.float32)), Queries(past, trained.repeats), k)
    unexpected = ~hits_in(lists, _as_likes(obvious.items, truth.item_count))
    vectors = likeness.item_vectors(stored, trained.item_attributes)
    listed = np.where(lists < width, lists, -1)[: beyond.MOST_USERS]
    result.totals.update(
        diversity=mean(beyond.diversity(listed, vectors)),
        novelty=mean(beyond.novelty(lists, likes, active), highest=float(np.log2(active + 1))),
        serendipity=mean((hits_in(lists, truth) & unexpected).sum(axis=1) / k),
    )
    head = np.quantile(likes[likes > 0], _LONG_TAIL) if likes.any() else 0
    for name, among in (("cold_items", likes == 0), ("long_tail", (likes > 0) & (likes <= head))):
        theirs = truth.where(among[truth.items])
        relevant = theirs.like_counts
        values = list_metrics(hits_in(lists, theirs), np.maximum(relevant, 1), k)
        result.groups[name] = _group(values, relevant > 0)


def _group(values: dict[str, Floats], users: Bools) -> dict[str, Estimate]:
    return {name: mean(values[name][users]) for name in ("ndcg", "recall")}
