"""The Python calls. They need no server and no project folder."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from reco.core.fitter import Fitter
from reco.core.model import Model, as_model
from reco.data import splits
from reco.data.dataset import Dataset
from reco.data.reading.load import read_dataset, require_events
from reco.data.reading.settings import DataSettings
from reco.errors import InputError
from reco.evaluation.evaluate import Evaluation, evaluate_lists, evaluate_model
from reco.placements.placement import Placement
from reco.recommender.recommender import Recommender, list_length
from reco.tuning import Auto
from reco.tuning.progress import progress_bar

Source: TypeAlias = str | Path | pd.DataFrame | Mapping[str, Any]
"""A path, URL or DataFrame, or a mapping of that `source` and its settings."""

_NOTHING_TO_JUDGE = (
    "The test events hold no like that was not trained on, so there is nothing to judge. "
    "`reco.split` holds events out."
)


def load(
    events: Source | Sequence[Source] | None = None,
    items: Source | Sequence[Source] | None = None,
    columns: Mapping[str, str | int] | None = None,
    **settings: Any,
) -> Dataset:
    """Reads events and side data, with the settings of `[data]`, such as `users` and `friends`.

    Unusable rows end up in `rejected`.
    """
    given = {"events": events, "items": items, "columns": columns, **settings}
    stated = {key: value for key, value in given.items() if value is not None}
    data = read_dataset(DataSettings.of(stated, "reco.load"))
    require_events(data)
    if data.unusable:
        warnings.warn(f"Rows left out ({data.rejections}). See `.rejected`.", stacklevel=2)
    for note in data.findings.notes:
        warnings.warn(note, stacklevel=2)
    return data


def fit(model: str | Model, /, data: Dataset | Source, **settings: Any) -> Recommender:
    """Fits a model, given by name or as a `Model`, with any settings changed.

    With "auto", the result's `model` holds the settings that were chosen.
    """
    stated = dict(model) if isinstance(model, Model) else {"kind": model}
    chosen = as_model(stated | settings if settings else model)
    data, fitter = _dataset(data), Fitter()
    if isinstance(chosen, Auto) and not chosen.missing(data):
        with progress_bar("Tuning") as progress:
            chosen = chosen.tune(data, fitter, progress=progress).model
    return Recommender.fit(chosen, data, fitter)


def evaluate(
    model: Recommender | pd.DataFrame,
    test: Dataset | Source,
    k: int = 10,
    train: Dataset | Source | None = None,
    placement: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Judges a model, or a table of lists from any tool, on events that it has not seen.

    For a table, `train` gives the events that the tool learned from. A `placement` holds the
    rules that a model's lists obey, as in `reco.toml`.
    """
    k, test = list_length(k), _dataset(test)
    if isinstance(model, Recommender):
        if train is not None:
            raise InputError("`train` goes with a table of lists. A model knows its own events.")
        if model.fingerprint == test.fingerprint:
            raise InputError(_NOTHING_TO_JUDGE)
        rules = None if placement is None else Placement.of(placement, "The placement")
        result = evaluate_model(model, test, k, placement=rules)
    elif placement is not None:
        raise InputError("A placement's rules apply to a model, not to a table of lists.")
    else:
        result = evaluate_lists(model, test, k, None if train is None else _dataset(train))
    if not len(result.per_user) and "rmse" not in result:
        raise InputError(_NOTHING_TO_JUDGE)
    return result


def split(data: Dataset | Source) -> splits.Split:
    """The three parts that the pipeline would use."""
    return splits.split(_dataset(data))


def holdouts(
    data: Dataset | Source,
    scheme: splits.Scheme,
    count: int | None = None,
    share: float = 0.1,
    seed: int = 0,
) -> list[splits.Holdout]:
    """Holdouts for your own experiments: by `k_fold`, `random`, `leave_last_out` or `rolling`."""
    if not all(isinstance(n, Integral) and n >= 0 for n in (count or 0, seed)):
        raise InputError("`count` and `seed` are whole numbers from 0 up.")
    return splits.holdouts(_dataset(data), scheme, count, share, seed)


def _dataset(data: Dataset | Source) -> Dataset:
    return data if isinstance(data, Dataset) else load(data)
