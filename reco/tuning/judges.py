"""How good a model is on a holdout, by the objective: quickly, on a sample of the users."""

from typing import Literal, TypeAlias

import numpy as np

from reco.arrays import Floats
from reco.core.fitter import Fitter
from reco.core.model import Model
from reco.core.ranking import rank
from reco.data.splits import Holdout
from reco.evaluation.evaluate import hits_in
from reco.evaluation.metrics import list_metrics
from reco.models import Popular
from reco.recommender.recommender import Recommender

Objective: TypeAlias = Literal["ndcg", "rmse"]

# Longer than the lists that are served, since more hits make a steadier measure.
_LENGTH = 30


class ListJudge:
    def __init__(self, holdout: Holdout, fitter: Fitter, most_users: int) -> None:
        self.holdout, self.most_users, self._fitter = holdout, most_users, fitter
        self._queries, self._truth = holdout.sample(most_users)
        self.size = len(self._queries)

    def __call__(self, model: Model) -> float:
        scorer, fallback = (self._fitter.fit(one, self.holdout.past) for one in (model, Popular()))
        hits = hits_in(rank(scorer, self._queries, _LENGTH, fallback).items, self._truth)
        relevant = self._truth.like_counts
        return float(
            np.mean([list_metrics(hits[:, :k], relevant, k)["ndcg"] for k in (10, _LENGTH)])
        )


class RatingJudge:
    def __init__(self, holdout: Holdout, fitter: Fitter, most_users: int) -> None:
        self.holdout, self._fitter = holdout, fitter
        rated = holdout.future.histories.only_rated()
        self._rated = rated.where(rated.of_first(most_users))
        self.size = len(self._rated.items)

    def __call__(self, model: Model) -> float:
        return -float(np.sqrt(np.mean(self.errors(model) ** 2)))

    def errors(self, model: Model) -> Floats:
        fitted, rated = Recommender.fit(model, self.holdout.past, self._fitter), self._rated
        return fitted.predict_indices(rated.rows, rated.items)[0] - rated.ratings
