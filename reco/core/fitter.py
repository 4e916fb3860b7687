"""Fitting each model on each dataset once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, Self, TypeVar

from reco.core import store
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.timed import Timed
from reco.data import timing
from reco.data.dataset import Dataset
from reco.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    seconds: float
    """With the time that shared work took, but not that of parts which were fitted before."""


class Fitter:
    """A memo of fits by settings and data. With a folder, it outlives the process."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._fits: dict[str, Fit] = {}
        self._shared: dict[Hashable, tuple[Hashable, Any, float]] = {}
        self._seconds_spared = 0.0

    def fit(self, model: Model, data: Dataset) -> Scorer:
        return self.timed_fit(model, data).scorer

    def timed_fit(self, model: Model, data: Dataset) -> Fit:
        """Settings of time are applied here, for every model, and only to data that has time."""
        key = self._key(model, data)
        if key not in self._fits:
            self._fits[key] = self._fit_or_load(model.for_training, data, key)
        fit = self._fits[key]
        if model != model.for_training and timing.period_days(data):
            return Fit(Timed.of(fit.scorer, model, data), fit.seconds)
        return fit

    def shared(self, name: Hashable, key: Hashable, make: Callable[[], T]) -> T:
        """Work that fits with other settings can reuse. Only the latest of each name is kept."""
        if self._shared.get(name, (None,))[0] != key:
            self._shared.pop(name, None)
            start = perf_counter()
            self._shared[name] = key, make(), perf_counter() - start
        else:
            self._seconds_spared += self._shared[name][2]
        value: T = self._shared[name][1]
        return value

    @contextmanager
    def scratch(self) -> Iterator[Self]:
        """Meanwhile nothing is written to the folder, as for trials that are mostly thrown away."""
        folder, self._folder = self._folder, None
        try:
            yield self
        finally:
            self._folder = folder

    def forget(self, model: Model, data: Dataset) -> None:
        self._fits.pop(self._key(model, data), None)

    def _clock(self) -> float:
        return perf_counter() + self._seconds_spared

    def _key(self, model: Model, data: Dataset) -> str:
        return f"{model.kind}-{model.for_training.recipe}-{data.fingerprint}"

    def _fit_or_load(self, model: Model, data: Dataset, key: str) -> Fit:
        if needed := model.missing(data):
            raise InputError(f"Model '{model.kind}' needs {needed}.")

        def fit() -> Fit:
            start, fading = self._clock(), model.half_life_days and timing.period_days(data)
            seen = timing.faded(data, model.half_life_days or 0) if fading else data
            return Fit(model.fit(seen, self), self._clock() - start)

        return fit() if self._folder is None else store.cached(self._folder / key, Fit, fit)
