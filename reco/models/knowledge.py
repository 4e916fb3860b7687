from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy.sparse import csr_array

from reco.arrays import Sparse, as_sparse, unit_rows, with_values
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.data.attributes import kind_of
from reco.data.conditions import Conditions, fitting, meeting
from reco.data.dataset import Dataset
from reco.data.reading.settings import Section
from reco.scorers import content
from reco.scorers.traits import Traits


class Rule(Section):
    """Someone who took an item that meets `when` is offered the items that meet `then`."""

    when: Conditions
    """What an item in the history must meet for the rule to fire."""
    then: Conditions
    """What the items that it then offers must meet."""
    name: str | None = None
    """What a reason says. By default, the conditions."""
    weight: PositiveFloat = 1.0
    """Where several rules fire, the items of the heavier come first."""

    def __str__(self) -> str:
        return self.name or f"{' and '.join(self.when)} goes with {' and '.join(self.then)}"


class Knowledge(Model):
    """Stated requirements and rules, then likeness of attributes to the history (Burke, 2000).

    It learns nothing from other users.
    """

    kind: Literal["knowledge"] = "knowledge"
    require: Conditions = ()
    """What every offered item must meet, such as "price <= 20"."""
    rules: tuple[Rule, ...] = ()
    """Which items call for which. Their items come before those that are merely alike."""

    @property
    def binds(self) -> bool:
        return bool(self.require)

    def missing(self, data: Dataset) -> str | None:
        if not len(data.item_attributes.columns):
            return "an item table with attributes, such as categories or prices (--items)"
        return None

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        table, ids = data.item_attributes, data.items.ids
        shareable = [name for name in table.columns if kind_of(table[name]) != "text"]
        traits = Traits.of(table[shareable], fewest=2)
        features = traits.matrix(table)
        rarities = np.log1p(len(table) / np.maximum(features.sum(axis=0), 1))

        def by_rule(columns: list[np.ndarray]) -> Sparse:
            return as_sparse(csr_array(np.reshape(columns, (len(columns), len(ids))).T.astype("f")))

        return content.Knowledge(
            unit_rows(with_values(features, rarities[features.indices])),
            traits.names,
            by_rule([meeting(rule.when, ids, table) for rule in self.rules]),
            by_rule([meeting(rule.then, ids, table) * (1 + rule.weight) for rule in self.rules]),
            pd.Index([str(rule) for rule in self.rules], dtype="str"),
            fitting(self.require, ids, table),
        )
