"""What `svd` and `neural` share: their settings, and their training by gradient descent."""

from typing import Annotated

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from reco.arrays import Floats
from reco.core.search import Search
from reco.data.histories import Histories
from reco.errors import InputError
from reco.kernels.descent import Network, descend
from reco.models.baseline import RatingModel


class Descent(RatingModel):
    iterations: PositiveInt = 40
    """Passes over the ratings."""
    learning_rate: PositiveFloat = 0.02
    """For ratings that vary by about one. It falls to a tenth during training."""
    regularization: Annotated[PositiveFloat, Search(0.02, 0.2)] = 0.05
    """How strongly weights are drawn towards zero, for ratings that vary by about one."""
    seed: NonNegativeInt = 0
    """Of the starting weights and the order of the ratings."""

    def rates(self, spread: float) -> Floats:
        falling = np.linspace(1, 0.1, self.iterations)
        return (falling * self.learning_rate / spread).astype(np.float32)

    def trained(
        self, rated: Histories, factors: int, hidden: int, offset: float, span: float = 0.0
    ) -> Network:
        """An item without ratings is left with a row of zeros."""
        rng, spread = np.random.default_rng(self.seed), spread_of(rated)

        def random(rows: int, columns: int, size: float) -> Floats:
            return rng.standard_normal((rows, columns), np.float32) * np.float32(size)

        size = 0.2 * np.sqrt(spread / factors)
        users, items = (random(rows, factors + 1, size) for rows in (len(rated), rated.item_count))
        users[:, -1] = items[:, -1] = 0
        items[np.bincount(rated.items, minlength=len(items)) == 0] = 0
        layer, outputs = random(hidden, 2 * factors + 1, factors**-0.5), random(1, hidden, 0.1)[0]
        network = Network(items, layer, outputs, offset, span, self.regularization * spread)
        # Shuffled once and stored in that order, so that each pass reads memory in a line.
        order = rng.permutation(len(rated.items))
        events = rated.rows[order], rated.items[order], rated.ratings[order]
        for rate in self.rates(spread):
            descend(network, users, events, float(rate))
        if not np.isfinite(items).all():
            raise InputError(f"Model '{self.kind}' diverged. Lower its `learning_rate`.")
        return network


def mean_of(rated: Histories) -> float:
    return float(rated.ratings.mean()) if len(rated.items) else 0.0


def spread_of(rated: Histories) -> float:
    return (float(rated.ratings.std()) or 1.0) if len(rated.items) else 1.0
