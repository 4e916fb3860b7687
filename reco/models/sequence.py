from typing import Annotated, Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from reco.arrays import Floats, Ints, sparse_where
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.data.timing import places
from reco.executor import map_blocks
from reco.kernels.events import group_events
from reco.kernels.sequences import followers
from reco.models.sizes import neighbour_bytes
from reco.scorers.item_item import ItemItem


class Sequence(Model):
    """weights[j, i] = how often, and how soon, i came after j, over powers of their popularity.

    These are sequential rules (Ludewig and Jannach, 2018), in a window that fades.
    """

    kind: Literal["sequence"] = "sequence"
    recent_events: Annotated[PositiveFloat | None, Search(0.7, 300.0)] = 3.0
    """In a request, an event counts half for each so many later ones."""
    window: PositiveInt = 50
    """How many events apart two items may be and still count."""
    reach: Annotated[PositiveFloat, Search(1.0, 60.0)] = 10.0
    """A follower counts half for each so many events between."""
    backward: Annotated[NonNegativeFloat, Search(0.0, 1.0)] = 0.5
    """How much an item that came before counts."""
    alpha: Annotated[NonNegativeFloat, Search(0.0, 1.0)] = 0.6
    """The power of j's popularity."""
    beta: Annotated[NonNegativeFloat, Search(0.0, 0.8)] = 0.3
    """The power of i's."""
    neighbours: PositiveInt = 300
    """How many of its strongest followers each item keeps."""

    def missing(self, data: Dataset) -> str | None:
        return None if data.timed else "timestamps"

    def bytes_needed(self, data: Dataset) -> float:
        return super().bytes_needed(data) + neighbour_bytes(data, self.neighbours)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        liked = data.events.where(data.lasting_likes)
        strengths = np.minimum(liked.weights, 1)
        log = liked.rows, liked.items, np.sqrt(strengths), places(liked)
        popularity = np.bincount(liked.items, strengths, len(data.items)).astype(np.float32) + 1
        starts, order = group_events(liked.items, len(data.items))
        divisors, count = popularity ** np.float32(self.beta), min(self.neighbours, len(data.items))

        def search(block: slice) -> tuple[Ints, Floats]:
            occurrences = starts[block.start : block.stop + 1], order
            return followers(
                log, occurrences, self.window, self.reach, self.backward, divisors, count
            )

        blocks = map_blocks(search, len(divisors), 256)
        items, weights = map(np.concatenate, zip(*blocks, strict=True))
        weights /= popularity[:, None] ** self.alpha
        return ItemItem(sparse_where(items >= 0, items, weights, len(divisors)))
