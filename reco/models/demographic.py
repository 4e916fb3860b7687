from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from reco.arrays import present, transposed
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.reasons import FEWEST_PEOPLE
from reco.core.scorer import Scorer
from reco.data.attributes import column_named
from reco.data.dataset import Dataset
from reco.models.popular import Popular
from reco.scorers.groups import Groups
from reco.scorers.products import multiply
from reco.scorers.traits import Traits


class Demographic(Model):
    """What is popular among people who share the asker's attributes (Pazzani, 1999).

    It needs no events from the asker. Numbers, such as an age, are cut into ranges.
    """

    kind: Literal["demographic"] = "demographic"
    fields: tuple[str, ...] | None = None
    """The user table's columns. By default, all."""
    smoothing: PositiveFloat = 50.0
    """Each group has this many imagined members with everybody's taste."""

    def missing(self, data: Dataset) -> str | None:
        if not len(data.user_attributes.columns):
            return "a table that describes users (--users)"
        return None

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        table, active = data.user_attributes, data.histories.lengths > 0
        if self.fields is not None:
            table = table[[column_named(table, name, "user").name for name in self.fields]]
        traits = Traits.of(table[active], FEWEST_PEOPLE)
        members = traits.matrix(table)
        by_group = transposed(members)
        likes = multiply(by_group, present(data.strengths))
        sizes = by_group @ active.astype(np.float32)
        return Groups(traits, members, likes, sizes, Popular.shares(data), self.smoothing)
