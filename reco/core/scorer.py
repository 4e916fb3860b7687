"""What fitting a model returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from reco.arrays import Floats, Ints, Sparse
from reco.data.queries import Queries

Scores: TypeAlias = "Floats | Sparse"

NO_OPINION = np.float32(-np.inf)


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """Immutable arrays and child scorers, and a way to score items from a history.

    Its methods are serial: callers spread blocks of queries over threads.
    """

    @abstractmethod
    def score(self, queries: Queries) -> Scores:
        """A new float32 block of queries by items; higher is better.

        `NO_OPINION`, or an absent cell of a sparse block, leaves an item to the fallback.
        """

    @property
    def predicts_ratings(self) -> bool:
        return False

    def predict(self, queries: Queries, rows: Ints, items: Ints) -> Floats:
        """The rating that the asker of query `rows[n]` would give to `items[n]`, unclipped.

        Item -1 is one that the catalogue lacks.
        """
        raise NotImplementedError
