"""`auto`: picks the candidates that suit the data, tunes them, combines them and selects."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from math import inf
from typing import Literal

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model, installed_models
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.splits import Method, hold_out, split
from reco.executor import jobs_at_once, side_by_side
from reco.hybrids.hybrid import possible
from reco.tuning.budget import Budget
from reco.tuning.finals import ListFinals, RatingFinals
from reco.tuning.judges import ListJudge, Objective, RatingJudge
from reco.tuning.study import HALF_LIVES, Attempt, Study

# The cheapest come first, so that any budget leaves something usable.
_KINDS: dict[Objective, tuple[str, ...]] = {
    "ndcg": (
        "popular",
        "item_knn",
        "sequence",
        "rp3beta",
        "ials",
        "ease",
        "graph_filter",
        "user_knn",
        "tfidf",
    ),
    "rmse": ("baseline", "item_knn", "bayesian_mf", "user_knn", "svd", "neural"),
}
_MOST_FOR_FINALS = 0.55
"""Of the budget."""
_TRIAL_USERS, _FEWEST = 2000, 30


class Tuning(BaseModel):
    model: AnyModel
    attempts: list[Attempt]
    finalists: list[Attempt]
    """The best single model and the combinations, judged on the same users."""


class Auto(Model):
    """Tunes the models that the data allows, and combines the best."""

    spreads = True

    kind: Literal["auto"] = "auto"
    budget: PositiveFloat | None = None
    """Seconds, the final fit included. By default 45, or 12 for each million events if more."""
    trials: PositiveInt | None = None
    """A number of trials in place of seconds, which gives the same result every time."""
    objective: Objective = "ndcg"
    """What to tune for: "ndcg" for lists, or "rmse" for predicted ratings."""
    seed: NonNegativeInt = 0
    """Of the search for settings, and for the weights and trees that combine models."""

    def missing(self, data: Dataset) -> str | None:
        return "ratings" if self.objective == "rmse" and not data.scale else None

    def seconds(self, data: Dataset) -> float:
        return self.budget or max(45.0, 12 * len(data) / 1e6)

    def fit(self, data: Dataset, fitter: Fitter) -> Scorer:
        return fitter.fit(self.tune(data, fitter).model, data)

    def tune(
        self,
        data: Dataset,
        fitter: Fitter,
        *,
        method: Method | None = None,
        former: Model | None = None,
        refits: int = 1,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Tuning:
        """On a holdout of `data`, from a `former` recipe, leaving time for so many `refits`."""
        budget = Budget(inf if self.trials else self.seconds(data), progress)
        judge: ListJudge | RatingJudge
        finals: ListFinals | RatingFinals
        if self.objective == "ndcg":
            method = method or split(data).method
            latest = hold_out(data, method)
            # Settings are tuned on the window before, so that the finalists meet events new to all.
            judge = ListJudge(hold_out(latest.past, method), fitter, _TRIAL_USERS)
            finals = ListFinals(judge, latest, method, fitter, budget, refits, self.seed)
        else:
            judge = RatingJudge(hold_out(data, "hashed"), fitter, _TRIAL_USERS)
            finals = RatingFinals(judge, budget, refits)
        if judge.size < _FEWEST:  # Too little to choose by, so what needs the least.
            safe = as_model("switching" if self.objective == "ndcg" else "baseline")
            return Tuning(model=safe.resolved(data), attempts=[], finalists=[])

        def affordable(studies: list[Study], seconds: float) -> bool:
            if self.trials:
                return sum(len(study.attempts) for study in studies) < self.trials
            reserve = min(finals.seconds(_bests(studies)), _MOST_FOR_FINALS * budget.seconds)
            return seconds < budget.left - reserve

        studies = self._studies(former, judge, fitter, affordable)
        attempts = [attempt for study in studies for attempt in study.attempts]
        finalists = finals.run(_bests(studies), attempts)
        return Tuning(
            model=max(finalists, key=lambda attempt: attempt.quality).model,
            attempts=attempts,
            finalists=finalists,
        )

    def _studies(
        self,
        former: Model | None,
        judge: ListJudge | RatingJudge,
        fitter: Fitter,
        affordable: Callable[[list[Study], float], bool],
    ) -> list[Study]:
        """Gives each kind a first trial, and then most of the time to those that lead."""
        earlier, data = [former, *former.nested] if former else [], judge.holdout.past
        studies: list[Study] = []
        theirs = [one for one in installed_models() if self.objective in one.objectives]
        kinds = *_KINDS[self.objective], *(one.model_fields["kind"].default for one in theirs)
        for model in possible(kinds, data):
            # It will be fitted twice more at the least.
            if not studies or affordable(studies, 3 * model.seconds(data)):
                starts = [start for start in earlier if start.kind == model.kind]
                study = Study(model, starts, data, self.objective == "ndcg", self.seed)
                study.attempt(judge, fitter)
                if study.best.quality > -inf:
                    studies.append(study)

        def due(study: Study) -> float:
            own, best = study.best.quality, max(other.best.quality for other in studies)
            # Errors, which are negative, lie far closer together than the qualities of lists.
            ratio = own / best if best > 0 else (best / (own or -1)) ** 10
            spent = len(study.attempts) if self.trials else study.seconds
            return float(spent / max(ratio, 0.3) ** 3)

        while True:
            waiting = sorted((study for study in studies if not study.exhausted), key=due)
            # A count of trials promises the same result anywhere, so those go one at a time.
            possible_now = (study for study in waiting if affordable(studies, study.next_seconds))
            chosen = list(islice(possible_now, 1 if self.trials else jobs_at_once()))
            if not chosen:
                return studies
            side_by_side([partial(study.attempt, judge, fitter) for study in chosen])


def _bests(studies: Sequence[Study]) -> list[Attempt]:
    """Each kind's best, in their order.

    The best model that forgets nothing joins them, since what is tuned may follow a passing season.
    """
    bests = sorted((study.best for study in studies), key=lambda attempt: -attempt.quality)
    firsts = (study.attempts[0] for study in studies)
    steady = [a for a in firsts if a.model == a.model.for_training and not a.model.half_life_days]
    anchor = max(steady, key=lambda attempt: attempt.quality, default=bests[0])
    heeds_time = any(getattr(bests[0].model, name) for name in HALF_LIVES)
    return [*bests[:3], anchor, *bests[3:]] if heeds_time and anchor not in bests else bests
