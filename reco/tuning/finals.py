"""After the trials: the best single model meets combinations of the best, as time allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.data.splits import Holdout, Method
from reco.hybrids import TwoStage, Weighted
from reco.hybrids.blend_weights import learn_weights
from reco.tuning.budget import Budget
from reco.tuning.judges import ListJudge, RatingJudge
from reco.tuning.study import Attempt

_MOST_PARTS, _MOST_WINDOWS, _USUAL_WINDOWS = 7, 6, 2
_MANY_USERS, _SECONDS_FOR_MANY = 6000, 100
_TREE_SECONDS_PER_USER = 0.001
_MOST_FOR_A_PART = 0.5
"""Of the time that is left, so that one slow part does not keep all others out."""


@dataclass(frozen=True)
class ListFinals:
    """A blend and a ranker, judged on a later window than the one that tuned their parts."""

    trials: ListJudge
    latest: Holdout
    method: Method
    fitter: Fitter
    budget: Budget
    refits: int
    seed: int

    def seconds(self, bests: Sequence[Attempt]) -> float:
        """What the finals and the refits would take if nothing were left out."""
        parts = bests[:_MOST_PARTS]
        return self._seconds(parts, 1, 2) + self._ranker_seconds(parts, _MOST_WINDOWS)

    def run(self, bests: Sequence[Attempt], attempts: Sequence[Attempt]) -> list[Attempt]:
        parts = _affordable(
            bests, attempts, lambda some: self._seconds(some, 1 + self.refits, 2), self.budget
        )
        if len(parts) < 2:
            return [bests[0]]
        finalists = [self._judged(bests[0].model), self._judged(self._blend(parts))]
        parts = _affordable(
            parts, attempts, lambda some: self._ranker_seconds(some, 1), self.budget
        )
        if len(parts) > 1:
            finalists.append(self._judged(self._ranker(parts)))
        return finalists

    @cached_property
    def _judge(self) -> ListJudge:
        users = _MANY_USERS if self.budget.seconds > _SECONDS_FOR_MANY else self.trials.most_users
        return ListJudge(self.latest, self.fitter, users)

    def _blend(self, parts: Sequence[Attempt]) -> Weighted:
        earlier = self.trials.holdout
        scorers = [self.fitter.fit(part.model, earlier.past) for part in parts]
        return _weighted(parts, learn_weights(scorers, earlier, self.seed))

    def _ranker(self, parts: Sequence[Attempt]) -> TwoStage:
        left, most = self.budget.left, _MOST_WINDOWS
        more = sum(self._ranker_seconds(parts, n) < left for n in range(2, most + 1))
        return TwoStage(
            parts=tuple(part.model for part in parts),
            windows=1 + more if np.isfinite(left) else _USUAL_WINDOWS,
            users=self._judge.size,
            method=self.method,
            seed=self.seed,
        )

    def _judged(self, model: Model) -> Attempt:
        return Attempt.of(model, self.latest.past, self._judge, self.fitter)

    def _seconds(self, parts: Sequence[Attempt], fits: int, passes: float) -> float:
        passes *= self._judge.size / self.trials.size
        return sum(fits * part.fit_seconds + passes * part.judge_seconds for part in parts)

    def _ranker_seconds(self, parts: Sequence[Attempt], windows: int) -> float:
        """The parts are fitted for the first window already, and a refit adds only one window."""
        trees = _TREE_SECONDS_PER_USER * self._judge.size * (windows + 0.5) * (1 + self.refits)
        fits = windows - 1 + self.refits
        return trees + self._seconds(parts, fits, 1.5 * (fits + 2))


@dataclass(frozen=True)
class RatingFinals:
    """A blend whose weights sum to one, by least squares on the parts' errors."""

    judge: RatingJudge
    budget: Budget
    refits: int

    def seconds(self, bests: Sequence[Attempt]) -> float:
        return sum(1.2 * self.refits * a.fit_seconds + 2 * a.judge_seconds for a in bests)

    def run(self, bests: Sequence[Attempt], attempts: Sequence[Attempt]) -> list[Attempt]:
        from scipy.optimize import nnls

        parts, judge = _affordable(bests, attempts, self.seconds, self.budget), self.judge
        if len(parts) < 2:
            return [bests[0]]
        errors = np.column_stack([judge.errors(part.model) for part in parts]) / np.sqrt(judge.size)
        # One heavy equation more holds the weights' sum at one.
        system = np.vstack([errors, np.full(len(parts), 1e3)])
        weights = nnls(system, np.append(np.zeros(judge.size), 1e3))[0]
        blend = _weighted(parts, (weights.round(3) * (weights > 0.02)).tolist())
        return [
            bests[0],
            Attempt(model=blend, quality=judge(blend), fit_seconds=0, judge_seconds=0),
        ]


def _affordable(
    bests: Sequence[Attempt],
    spares: Sequence[Attempt],
    seconds: Callable[[Sequence[Attempt]], float],
    budget: Budget,
) -> list[Attempt]:
    """In their order, as time allows. A slow one gives way to the best quicker one of its kind."""
    parts: list[Attempt] = []
    left, spares = budget.left, sorted(spares, key=lambda attempt: -attempt.quality)
    for best in bests:
        siblings = (
            a
            for a in spares
            if a.model.kind == best.model.kind
            and a.quality > best.quality - 0.1 * abs(best.quality)
        )
        for option in (best, *siblings):
            modest = seconds([option]) - seconds([]) < _MOST_FOR_A_PART * left
            if modest and seconds([*parts, option]) < left and option not in parts:
                parts.append(option)
                break
    return parts[:_MOST_PARTS]


def _weighted(parts: Sequence[Attempt], weights: Sequence[float]) -> Weighted:
    used = [(part.model, weight) for part, weight in zip(parts, weights, strict=True) if weight]
    models, weights = zip(*used, strict=True)
    return Weighted(parts=models, weights=weights)
