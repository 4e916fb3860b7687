"""Fitting each model on each dataset once."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeVar

from reco.core import store
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.timed import Timed
from reco.data import timing
from reco.data.dataset import Dataset
from reco.errors import InputError
from reco.executor import cluster, on_a_worker
from reco.kernels.clock import working_seconds
from reco.memory import spare_bytes

T = TypeVar("T")

_TRIFLE = 2**26
"""Bytes. A fit that needs fewer is never refused."""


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
        self._turns = defaultdict[str, Lock](Lock)
        self._shared: dict[Hashable, tuple[Hashable, Any, float]] = {}
        self._seconds_spared = 0.0

    def fit(self, model: Model, data: Dataset) -> Scorer:
        return self.timed_fit(model, data).scorer

    def timed_fit(self, model: Model, data: Dataset) -> Fit:
        """Settings of time are applied here, for every model, and only to data that has time."""
        key = self._key(model, data)
        with self._turns[key]:
            if (fit := self._fits.get(key)) is None:
                fit = self._fits[key] = self._fit_or_load(model.for_training, data, key)
        if model != model.for_training and timing.period_days(data):
            return Fit(Timed.of(fit.scorer, model, data), fit.seconds)
        return fit

    def shared(self, name: Hashable, key: Hashable, make: Callable[[], T]) -> T:
        """Work that fits with other settings can reuse. Only the latest of each name is kept."""
        kept = self._shared.get(name)
        if kept is None or kept[0] != key:
            kept = self._shared[name] = None, None, 0.0  # Frees the former before making the next.
            start = working_seconds()
            kept = self._shared[name] = key, make(), working_seconds() - start
        else:
            self._seconds_spared += kept[2]
        value: T = kept[1]
        return value

    def scratch(self) -> Self:
        """With the same memo, but it writes nothing, as for trials that are mostly thrown away."""
        twin = copy(self)
        twin._folder = None
        return twin

    def forget(self, model: Model, data: Dataset) -> None:
        self._fits.pop(self._key(model, data), None)

    def forget_all(self) -> None:
        self._fits.clear()
        self._shared.clear()

    def _clock(self) -> float:
        return working_seconds() + self._seconds_spared

    def _key(self, model: Model, data: Dataset) -> str:
        return f"{model.kind}-{model.for_training.recipe}-{data.fingerprint}"

    def _fit_or_load(self, model: Model, data: Dataset, key: str) -> Fit:
        if needed := model.missing(data):
            raise InputError(f"Model '{model.kind}' needs {needed}.")

        def fit() -> Fit:
            if (workers := cluster()) and not (model.spreads or model.nested):
                return on_a_worker(workers, _fit_afresh, model, data)
            return self._fit_here(model, data)

        return fit() if self._folder is None else store.cached(self._folder / key, Fit, fit)

    def _fit_here(self, model: Model, data: Dataset) -> Fit:
        if (needed := model.bytes_needed(data)) > _TRIFLE and needed > (spare := spare_bytes()):
            raise InputError(
                f"Model '{model.kind}' would need about {needed / 2**30:,.1f} GiB, and "
                f"{spare / 2**30:,.1f} GiB are left. Give it smaller settings, or more memory."
            )
        start = self._clock()
        if model.half_life_days and timing.period_days(data):
            data = timing.faded(data, model.half_life_days)
        return Fit(model.fit(data, self), self._clock() - start)


def _fit_afresh(model: Model, data: Dataset) -> Fit:
    return Fitter()._fit_here(model, data)
