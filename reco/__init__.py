"""reco: a recommender system that retrains itself and promotes a model only on evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reco.api import evaluate, fit, holdouts, load, split
    from reco.core.model import Model
    from reco.data.dataset import Dataset
    from reco.errors import InputError
    from reco.evaluation.beyond import stability
    from reco.recommender.recommender import Recommender

__all__ = [
    "Dataset",
    "InputError",
    "Model",
    "Recommender",
    "evaluate",
    "fit",
    "holdouts",
    "load",
    "split",
    "stability",
]

# Imported on first use, so that the command starts without waiting for pandas and numba.
_HOMES = {
    "Dataset": "reco.data.dataset",
    "InputError": "reco.errors",
    "Model": "reco.core.model",
    "Recommender": "reco.recommender.recommender",
    "evaluate": "reco.api",
    "fit": "reco.api",
    "holdouts": "reco.api",
    "load": "reco.api",
    "split": "reco.api",
    "stability": "reco.evaluation.beyond",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reco' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
