"""The search for one kind of model's settings, with Optuna."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, Self

from pydantic import BaseModel

from reco.core.fitter import Fitter
from reco.core.model import OF_REQUESTS, OF_TIME, AnyModel, Model
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.data.timing import period_days
from reco.errors import InputError
from reco.evaluation.estimates import Number
from reco.kernels.clock import working_seconds

HALF_LIVES = ("half_life_days", "recent_days", "recent_events")


class Attempt(BaseModel):
    model: AnyModel
    quality: Number
    """Higher is better."""
    fit_seconds: float
    judge_seconds: float

    @classmethod
    def of(
        cls, model: Model, data: Dataset, judge: Callable[[Model], float], fitter: Fitter
    ) -> Self:
        try:
            fit_seconds = fitter.timed_fit(model, data).seconds
            fitted, quality = working_seconds(), judge(model)
        except (InputError, MemoryError):
            fit_seconds, fitted, quality = 0.0, working_seconds(), -inf
        judging = working_seconds() - fitted
        return cls(model=model, quality=quality, fit_seconds=fit_seconds, judge_seconds=judging)


class Study:
    """Tries good starting points first, and then what Optuna's TPE suggests."""

    def __init__(
        self, model: Model, starts: Sequence[Model], data: Dataset, timed: bool, seed: int
    ) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.model, self._data = model, data
        self.attempts: list[Attempt] = []
        self.seconds = 0.0
        self._days = period_days(data) if timed else 0.0
        self._ranges = {
            name: marker
            for name, field in type(model).model_fields.items()
            for marker in field.metadata
            if isinstance(marker, Search)
            and (self._days or name not in OF_TIME)
            and name not in model.untuned(data)
        }
        sampler = optuna.samplers.TPESampler(n_startup_trials=6, multivariate=True, seed=seed)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)
        points = [self._point(start) for start in (*starts, model)]
        if self._days:  # Time heeded a little and a lot, in requests and in training.
            timeless = points[-1]
            points += [
                timeless | {"recent_events": 4.0},
                timeless | {"half_life_days": self._days / 12},
            ]
        for point in points:
            self._study.enqueue_trial(
                {name: point[name] for name in self._ranges}, skip_if_exists=True
            )
        self._queued = len(self._study.trials)

    @property
    def best(self) -> Attempt:
        return max(self.attempts, key=lambda attempt: attempt.quality)

    @property
    def next_seconds(self) -> float:
        """What another trial may take. Some settings cost several times as much as others."""
        return 1.5 * self.seconds / len(self.attempts)

    @property
    def exhausted(self) -> bool:
        return len(self.attempts) >= 1 + 20 * len(self._ranges)

    def attempt(self, judge: Callable[[Model], float], fitter: Fitter) -> None:
        start, count = working_seconds(), len(self.attempts)
        of_requests = self._ranges.keys() & set(OF_REQUESTS)
        if of_requests and count >= self._queued and count % 2:
            # Every other trial keeps the best fit, and so costs only the judging.
            best = self._point(self.best.model)
            self._study.enqueue_trial({n: best[n] for n in self._ranges if n not in of_requests})
        trial = self._study.ask()
        model = self.model.model_copy(
            update={name: self._suggest(trial, name) for name in self._ranges}
        )
        former = self.best.model if self.attempts else model
        self.attempts.append(Attempt.of(model, self._data, judge, fitter))
        self._study.tell(trial, self.attempts[-1].quality)
        for tried in (former, model):
            if tried.for_training != self.best.model.for_training:
                fitter.forget(tried, self._data)
        self.seconds += working_seconds() - start

    def _bounds(self, name: str) -> tuple[float, float]:
        search = self._ranges[name]
        unit = self._days if search.of_period else 1
        return search.low * unit, search.high * unit

    def _suggest(self, trial: Any, name: str) -> float | None:
        low, high = self._bounds(name)
        suggest = trial.suggest_int if self._ranges[name].whole else trial.suggest_float
        value: float = suggest(name, low, high, log=low > 0)
        # The longest half-life stands for none.
        return None if name in HALF_LIVES and value > high / 2 else value

    def _point(self, model: Model) -> dict[str, float]:
        point = {}
        for name, search in self._ranges.items():
            (low, high), value = self._bounds(name), getattr(model, name)
            point[name] = min(max((search.start or high) if value is None else value, low), high)
        return point
