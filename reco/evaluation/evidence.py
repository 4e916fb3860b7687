"""What the test part says about the challenger, the champion's recipe and popularity."""

from math import nan
from typing import Self

from pydantic import BaseModel

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model
from reco.data.splits import Holdout
from reco.evaluation.estimates import UNKNOWN, Estimate, Number, paired_difference
from reco.evaluation.evaluate import Evaluation, evaluate_model
from reco.evaluation.health import scoring_faults
from reco.evaluation.leaderboard import K
from reco.models import Popular
from reco.recommender.recommender import Recommender

MOST_TESTED = 30_000
"""Users. They tell a gain in NDCG to within about 0.002."""


class Trial(BaseModel):
    """One recipe, fitted before the test part and judged on it."""

    model: AnyModel
    ndcg: Estimate = UNKNOWN
    over_popular: Estimate = UNKNOWN
    spread: Number = nan
    """Its coverage as a multiple of popularity's."""
    error: str | None = None
    """Why it could not be fitted or judged."""
    faults: tuple[str, ...] = ()

    def with_faults(self, faults: list[str]) -> Self:
        return self.model_copy(update={"faults": tuple(dict.fromkeys([*self.faults, *faults]))})


class Evidence(BaseModel):
    users: int
    popular: Trial
    challenger: Trial | None
    champion: Trial | None
    """The champion's recipe. The stored champion may have trained on the test part."""
    gain: Estimate = UNKNOWN
    """The challenger's NDCG less the champion's, user by user."""

    def trial_of(self, model: Model) -> Trial:
        return next(iter(self._trials_of(model).values()))

    def with_faults(self, model: Model, faults: list[str]) -> Self:
        """With faults that were found later in this recipe."""
        marked = {role: trial.with_faults(faults) for role, trial in self._trials_of(model).items()}
        return self.model_copy(update=marked)

    def _trials_of(self, model: Model) -> dict[str, Trial]:
        trials = {"popular": self.popular, "challenger": self.challenger, "champion": self.champion}
        return {role: trial for role, trial in trials.items() if trial and trial.model == model}


def gather_evidence(
    challenger: Model | None, champion: Model | None, test: Holdout, fitter: Fitter
) -> Evidence:
    popular, test = Popular(), test.of_at_most(MOST_TESTED)
    baseline = evaluate_model(
        Recommender.fit(popular, test.past, fitter), test.future, K, full=False
    )
    results = {popular.recipe: baseline}

    def trial(model: Model) -> Trial:
        try:
            fitted = Recommender.fit(model, test.past, fitter)
            if model.recipe not in results:
                results[model.recipe] = evaluate_model(fitted, test.future, K, full=False)
            faults = scoring_faults(fitted)
        except OSError:
            raise  # A full disk is no fault of the model's.
        except Exception as error:
            return Trial(model=model, error=str(error) or type(error).__name__)
        result = results[model.recipe]
        return Trial(
            model=model,
            ndcg=result["ndcg"],
            over_popular=_gain(result, baseline),
            spread=result["coverage"].value / (baseline["coverage"].value or nan),
            faults=tuple(faults),
        )

    evidence = Evidence(
        users=len(baseline.per_user),
        popular=trial(popular),
        challenger=trial(challenger) if challenger else None,
        champion=trial(champion) if champion else None,
    )
    if challenger and champion and {challenger.recipe, champion.recipe} <= results.keys():
        evidence.gain = _gain(results[challenger.recipe], results[champion.recipe])
    return evidence


def _gain(first: Evaluation, second: Evaluation) -> Estimate:
    return paired_difference(first.per_user["ndcg"].to_numpy(), second.per_user["ndcg"].to_numpy())
