"""Holding events out: by a time cutoff, by each user's last events, or by a hash."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from reco.arrays import Bools, Ints
from reco.data.dataset import Dataset, microseconds
from reco.data.histories import Histories
from reco.data.queries import Queries
from reco.errors import InputError, suggestion

Method: TypeAlias = Literal["time", "last_events", "hashed"]
Scheme: TypeAlias = Literal["k_fold", "random", "leave_last_out", "rolling"]

_HELD_OUT_SHARE = 0.1
_LAST_EVENTS = 5
_ENOUGH_USERS = 200
_COUNTS = {"k_fold": 5, "random": 1, "leave_last_out": 1, "rolling": 3}


@dataclass(frozen=True, eq=False)
class Holdout:
    """A dataset cut in two: a past to learn from and a future to be judged on."""

    past: Dataset
    future: Dataset
    method: Method | Scheme

    @property
    def truth(self) -> Histories:
        """Per user, the future events that a list could be judged on."""
        return new_events(self.future.histories, self.past.histories, self.past.repeats)

    def sample(self, most: int) -> tuple[Queries, Histories]:
        """Requests from users with a past and a like to be predicted, and each one's truth."""
        past, truth = self.past, self.truth
        known = _has_likes(truth) & (past.histories.lengths > 0)
        # Users are in the order of their hashes, so the first are a fair sample.
        users = np.flatnonzero(known)[:most]
        context = self.future.occasions(self.future.events.starts[users])
        return replace(Queries.of_users(past, users), context=context), truth.take(users)

    def of_at_most(self, users: int) -> "Holdout":
        """With the future of only the first so many who have one, which is a fair sample."""
        kept = self.future.events.of_first(users)
        return self if kept.all() else replace(self, future=self.future.where(kept))

    @property
    def warm_users(self) -> int:
        """How many users have both a like in the past and one to be predicted."""
        return int((_has_likes(self.past.histories) & _has_likes(self.truth)).sum())


@dataclass(frozen=True, eq=False)
class Split:
    """Three parts. Models are chosen on `validation`, and the chosen one is judged on `test`."""

    validation: Holdout
    """Its past is the training part."""
    test: Holdout
    """Its past is the training and validation parts together."""
    method: Method

    def __repr__(self) -> str:
        return (
            f"Split({self.method}: {len(self.validation.past):,} events to train, "
            f"{len(self.validation.future):,} to choose, {len(self.test.future):,} to test)"
        )


def split(data: Dataset) -> Split:
    """Holds out the test part, then the validation part in the same way from what is left.

    A global time cutoff is what production faces, so it is used whenever it leaves enough users.
    """
    if not _varies_in_time(data):
        return _split_by(data, "hashed")
    by_time = _split_by(data, "time")
    if _fewest_users(by_time) >= _ENOUGH_USERS:
        return by_time
    by_user = _split_by(data, "last_events")
    return by_time if 2 * _fewest_users(by_time) >= _fewest_users(by_user) else by_user


def holdouts(
    data: Dataset, scheme: Scheme, count: int | None = None, share: float = 0.1, seed: int = 0
) -> list[Holdout]:
    """Holdouts for your own experiments. Where chance decides, it decides by (user, item) pair.

    `k_fold` gives `count` folds (5), and `random` `count` draws (1) of `share` of the pairs.
    `leave_last_out` holds out each user's last `count` events (1). `rolling` gives the last `count`
    periods (3), each with `share` of the events, and with all that came before as its past.
    """
    if scheme not in _COUNTS:
        raise InputError(f"There is no scheme '{scheme}'. {suggestion(scheme, _COUNTS)}")
    count = _COUNTS[scheme] if count is None else count
    fewest = 2 if scheme == "k_fold" else 1
    held_share = share * count if scheme == "rolling" else share
    if count < fewest or not 0 < held_share < 1:
        raise InputError(
            "This `count` and `share` leave nothing to learn from, or nothing to judge."
        )
    if scheme in ("leave_last_out", "rolling") and not _varies_in_time(data):
        raise InputError(f"The scheme '{scheme}' needs timestamps.")
    if scheme == "rolling":
        return _rolling(data, count, share)
    if scheme == "leave_last_out":
        held = [_last(data.events, np.where(data.events.lengths > count, count, 0))]
    else:
        held = _drawn(data, scheme, count, share, seed)
    return [_cut(data, events, scheme) for events in held]


def hold_out(data: Dataset, method: Method) -> Holdout:
    held = _HELD_OUT[method](data) if len(data) else np.zeros(0, np.bool_)
    return _cut(data, held, method)


def hold_out_after(data: Dataset, when: datetime) -> Holdout:
    return _cut(data, data.events.times > microseconds(when), "time")


def new_events(future: Histories, past: Histories, repeats: bool) -> Histories:
    """`future` without the items that the same row of `past` rules out."""
    return future.where(~future.among(Queries(past, repeats).ruled_out))


def _cut(data: Dataset, held: Bools, method: Method | Scheme) -> Holdout:
    return Holdout(data.where(~held), data.where(held), method)


def _rolling(data: Dataset, count: int, share: float) -> list[Holdout]:
    times = data.events.times
    cutoffs = np.quantile(times, 1 - share * np.arange(count, -1, -1), method="lower")
    return [
        Holdout(data.where(times <= start), data.where((start < times) & (times <= end)), "rolling")
        for start, end in pairwise(cutoffs)
    ]


def _drawn(data: Dataset, scheme: Scheme, count: int, share: float, seed: int) -> list[Bools]:
    """The held-out events of each fold or draw. Those of one (user, item) pair stay together."""
    distinct, pairs = np.unique(data.pair_hashes, return_inverse=True)
    rng, size = np.random.default_rng(seed), len(distinct)
    if scheme == "random":
        return [rng.permutation(size)[pairs] < share * size for _ in range(count)]
    folds = rng.permutation(size)[pairs] % count
    return [folds == fold for fold in range(count)]


def _has_likes(histories: Histories) -> Bools:
    return histories.like_counts > 0


def _split_by(data: Dataset, method: Method) -> Split:
    test = hold_out(data, method)
    return Split(hold_out(test.past, method), test, method)


def _varies_in_time(data: Dataset) -> bool:
    return data.first_event != data.last_event


def _fewest_users(parts: Split) -> int:
    return min(parts.validation.warm_users, parts.test.warm_users)


def _after_cutoff(data: Dataset) -> Bools:
    """The latest tenth. Events at the cutoff itself stay together, on the nearer side."""
    times = data.events.times
    cutoff = np.quantile(times, 1 - _HELD_OUT_SHARE, method="lower")
    sides: list[Bools] = [side for side in (times > cutoff, times >= cutoff) if side.any()]
    return min(sides, key=lambda side: abs(side.mean() - _HELD_OUT_SHARE))


def _last_events(data: Dataset) -> Bools:
    """Each user's last five events, or about a quarter of a shorter history."""
    return _last(data.events, np.minimum((data.events.lengths + 2) // 4, _LAST_EVENTS))


def _last(events: Histories, counts: Ints) -> Bools:
    return np.arange(len(events.items)) >= np.repeat(events.starts[1:] - counts, events.lengths)


def _hashed(data: Dataset) -> Bools:
    """The pairs in the highest of ten hash buckets. Applied again, it takes the next bucket."""
    buckets = data.pair_hashes % np.uint64(round(1 / _HELD_OUT_SHARE))
    return np.asarray(buckets == buckets.max())


_HELD_OUT: dict[Method, Callable[[Dataset], Bools]] = {
    "time": _after_cutoff,
    "last_events": _last_events,
    "hashed": _hashed,
}
