"""Fitting each model on each dataset once."""

from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from reco.core import store
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.errors import InputError


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    seconds: float
    """Without the time that shared parts took when they were first fitted."""


class Fitter:
    """A memo of fits by settings and data. With a folder, it outlives the process."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._fits: dict[str, Fit] = {}

    def fit(self, model: Model, data: Dataset) -> Scorer:
        return self.timed_fit(model, data).scorer

    def timed_fit(self, model: Model, data: Dataset) -> Fit:
        key = f"{model.kind}-{model.recipe}-{data.fingerprint}"
        if key not in self._fits:
            self._fits[key] = self._fit_or_load(model, data, key)
        return self._fits[key]

    def _fit_or_load(self, model: Model, data: Dataset, key: str) -> Fit:
        if needed := model.missing(data):
            raise InputError(f"Model '{model.kind}' needs {needed}.")

        def fit() -> Fit:
            start = perf_counter()
            return Fit(model.fit(data, self), perf_counter() - start)

        return fit() if self._folder is None else store.cached(self._folder / key, Fit, fit)
