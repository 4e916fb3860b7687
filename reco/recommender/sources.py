"""What placements can draw on besides the model: what goes together, trends, or is new."""

from dataclasses import dataclass
from typing import Self

from reco.arrays import Ints
from reco.core.fitter import Fitter
from reco.core.scorer import Fitted, Scorer
from reco.data import timing
from reco.data.dataset import Dataset
from reco.models import Cooccurrence, Popular
from reco.scorers.popularity import Trending

_LONGEST_TREND_DAYS = 7.0


@dataclass(frozen=True, eq=False)
class Sources(Fitted):
    together: Scorer
    trending: Scorer
    first_seen: Ints

    @classmethod
    def fitted(cls, data: Dataset, fitter: Fitter) -> Self:
        by_basket = Cooccurrence(by="basket")
        days = min(timing.TREND_SHARE * timing.period_days(data), _LONGEST_TREND_DAYS)
        return cls(
            fitter.fit(Cooccurrence() if by_basket.missing(data) else by_basket, data),
            Trending(Popular.shares(timing.faded(data, days) if days else data)),
            timing.first_seen(data),
        )
