from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.models.popular import Popular
from reco.scorers.blend import Blend
from reco.scorers.neighbours import Friends
from reco.scorers.ordered import Interleaved
from reco.scorers.switch import Switch


class Social(Model):
    """The asker's own list, with a capped share of its slots swayed by what their friends like.

    The cap keeps a circle of friends from hearing only itself.
    """

    kind: Literal["social"] = "social"
    base: AnyModel = Field(default_factory=lambda: as_model("als"))
    """The model that makes the asker's own list."""
    share: Annotated[float, Field(gt=0, lt=1)] = 0.4
    """The most of a list that friends may decide."""

    def missing(self, data: Dataset) -> str | None:
        if data.friends is None:
            return "links between friends (--friends)"
        return self.base.missing(data)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        assert data.friends is not None
        base, popular = fitter.fit(self.base, data), fitter.fit(Popular(), data)
        # The parts have no names, or a reason would speak of friends where there are too few.
        own = Switch(base, popular, ("", ""), 1, np.zeros(0, np.int64))
        swayed = Blend((base, Friends(data.strengths, data.friends)), ("", ""), (0.5, 0.5))
        return Interleaved((own, swayed), ("", ""), (1 - self.share, self.share))
