from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat

from reco.arrays import Floats, Ints, Sparse, row_sums, with_values
from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.queries import Queries
from reco.data.terms import count_matrix
from reco.errors import InputError, suggestion
from reco.scorers.biases import Biases, damped_means
from reco.scorers.occasions import Occasions, with_calendar
from reco.scorers.traits import Traits

_ROUNDS = 4


class Context(Model):
    """Another model, moved by the occasion (Baltrunas et al., 2011).

    A trait of the occasion lifts an item by log((likes + smoothing) / (expected + smoothing)).
    """

    kind: Literal["context"] = "context"
    base: AnyModel = Field(default_factory=lambda: as_model("item_knn"))
    """The model whose scores the occasion moves."""
    fields: tuple[str, ...] | None = None
    """Context columns, and `hour`, `weekday` and `season`. By default, all."""
    weight: NonNegativeFloat = 4.0
    """How much a lift counts, against the base's z-score."""
    smoothing: PositiveFloat = 20.0
    """Imagined events that follow no occasion."""

    def missing(self, data: Dataset) -> str | None:
        if not data.timed and not len(data.context.columns):
            return "timestamps, or context columns on the events"
        return self.base.missing(data)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        base, events = fitter.fit(self.base, data), data.events
        occasions, of_event = self._occasions(data)
        traits = Traits.of(occasions, fewest=1)
        cells = traits.matrix(occasions)[of_event].tocoo()
        shape, liked = (len(traits.names), len(data.items)), events.liked[cells.row]

        # People are counted, not events, so that one user's habit is neither a lift nor a reason.
        keys = pd.DataFrame({"trait": cells.col[liked], "pair": events.pairs[cells.row[liked]]})
        keys = keys.drop_duplicates()
        likes = count_matrix(keys["trait"].to_numpy(), keys["pair"].to_numpy() % shape[1], *shape)
        shifts = self._shifts(data, Biases.shared(data, fitter), cells.row, cells.col, shape[0])
        return Occasions(base, traits, likes, self.weight, self.smoothing, *shifts)

    def _occasions(self, data: Dataset) -> tuple[pd.DataFrame, Ints]:
        """The distinct occasions, and which of them each event had."""
        table = data.context
        if data.timed:  # The calendar's traits change only every six hours.
            quarters = data.events.times.view("M8[us]").astype("M8[6h]")
            table = table.assign(timestamp=quarters.astype("M8[s]"))
        codes = table.groupby(list(table.columns), dropna=False, observed=True).ngroup().to_numpy()
        occasions = with_calendar(table.iloc[np.unique(codes, return_index=True)[1]])
        for name in set(self.fields or ()) - set(occasions.columns):
            raise InputError(
                f"The events have no context '{name}'. {suggestion(name, occasions.columns)}"
            )
        return occasions[list(self.fields or occasions.columns)].astype("str"), codes

    def _shifts(
        self, data: Dataset, biases: Biases | None, events: Ints, traits: Ints, count: int
    ) -> tuple[float, Floats, Sparse, Sparse]:
        """By backfitting damped means to what the biases leave of each event's rating."""
        log = data.events
        rated = ~np.isnan(log.ratings)
        left = np.zeros(len(data))
        if biases:
            expected = biases.predict(Queries(data.histories), log.rows, log.items)
            left = np.nan_to_num(log.ratings - expected)
        offset = float(left[rated].mean()) if rated.any() else 0.0
        left -= offset
        events, traits = events[rated[events]], traits[rated[events]].astype(np.int64)
        sides = [
            (traits * 0, 1),
            (log.items[events], len(data.items)),
            (log.rows[events], len(log)),
        ]
        cells = [np.unique(traits * width + other, return_inverse=True) for other, width in sides]
        shifts = [np.zeros(len(keys)) for keys, _ in cells]
        # An event has several traits, which would each claim all that is left of it.
        step = 1 / max(np.bincount(events).max(initial=1), 1)
        for _ in range(_ROUNDS * round(1 / step)):
            for (keys, groups), shift in zip(cells, shifts, strict=True):
                own = left[events] + shift[groups]
                change = step * (damped_means(groups, own, len(keys), self.smoothing) - shift)
                shift += change
                left -= np.bincount(events, change[groups], len(left))
        by_trait, by_item, by_user = (
            with_values(count_matrix(*np.divmod(keys, width), count, width), shift)
            for (keys, _), (_, width), shift in zip(cells, sides, shifts, strict=True)
        )
        return offset, row_sums(by_trait), by_item, by_user
