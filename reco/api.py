"""The Python calls. They need no server and no project folder."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from pydantic import ValidationError

from reco.core.model import Model, as_model
from reco.data.dataset import Dataset
from reco.data.reading.load import read_dataset
from reco.data.reading.settings import DataSettings
from reco.errors import InputError
from reco.evaluation.evaluate import Evaluation, evaluate_lists, evaluate_model
from reco.recommender.recommender import Recommender

Source: TypeAlias = str | Path | pd.DataFrame


def load(
    events: Source,
    items: Source | None = None,
    columns: Mapping[str, str | int] | None = None,
    **settings: Any,
) -> Dataset:
    """Reads events, and optionally an item table. Unusable rows end up in `rejected`."""
    sources = {"events": events, "items": items}
    frames = {key: source for key, source in sources.items() if isinstance(source, pd.DataFrame)}
    paths = {key: str(source) for key, source in sources.items() if isinstance(source, str | Path)}
    try:
        stated = DataSettings(**paths, columns=dict(columns or {}), **settings)
    except ValidationError as error:
        raise InputError.from_validation(error, DataSettings, "reco.load") from None
    data = read_dataset(stated, **frames)
    if len(data.rejected):
        reasons = data.rejected["reason"].value_counts()
        counts = ", ".join(f"{count:,} with {reason}" for reason, count in reasons.items())
        if len(data.rejected) > len(data):
            raise InputError(f"Most rows are unusable: {counts}.")
        warnings.warn(f"Rows left out (see `.rejected`): {counts}.", stacklevel=2)
    if not len(data):
        raise InputError("There are no events.")
    return data


def fit(model: str | Model, data: Dataset | Source, **settings: Any) -> Recommender:
    """Fits a model, given by name or as a `Model`, with any settings changed."""
    stated = dict(model) if isinstance(model, Model) else {"kind": model}
    return Recommender.fit(as_model(stated | settings if settings else model), _dataset(data))


def evaluate(
    model: Recommender | pd.DataFrame,
    test: Dataset | Source,
    k: int = 10,
    train: Dataset | Source | None = None,
) -> Evaluation:
    """Judges a model, or a table of lists from any tool, on events that it has not seen.

    For a table, `train` gives the events that the tool learned from.
    """
    if isinstance(model, Recommender):
        return evaluate_model(model, _dataset(test), k)
    return evaluate_lists(model, _dataset(test), k, None if train is None else _dataset(train))


def _dataset(data: Dataset | Source) -> Dataset:
    return data if isinstance(data, Dataset) else load(data)
