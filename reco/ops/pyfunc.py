"""The MLflow form of a recommender: data only, loaded by the installed package.

Registered versions name this module, so it must stay where it is.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from reco.errors import InputError
from reco.recommender.recommender import Recommender


class Lists:
    def __init__(self, recommender: Recommender) -> None:
        self.recommender = recommender

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Takes a table with a `user` column, and gives what `Recommender.recommend` gives."""
        if not isinstance(model_input, pd.DataFrame | dict) or "user" not in model_input:
            raise InputError("The input must be a table with a 'user' column.")
        return self.recommender.recommend(model_input["user"], (params or {}).get("k", 10))


def save_pyfunc(saved_recommender: Path, target: Path) -> None:
    # Of any type, or MLflow would refuse the user 196 where it accepts "196".
    columns = {
        "user": "string",
        "item": "string",
        "rank": "long",
        "score": "float",
        "source": "string",
    }
    signature = ModelSignature(
        Schema([ColSpec(AnyType(), "user")]),
        Schema([ColSpec(kind, name) for name, kind in columns.items()]),
        ParamSchema([ParamSpec("k", "long", 10)]),
    )
    mlflow.pyfunc.save_model(
        str(target),
        loader_module=__name__,
        data_path=str(saved_recommender),
        signature=signature,
        input_example=pd.DataFrame({"user": ["someone"]}),  # No real id belongs on a page.
        pip_requirements=[f"reco-flows=={version('reco-flows')}"],
    )


def _load_pyfunc(data_path: str) -> Lists:
    return Lists(Recommender.load(data_path))
