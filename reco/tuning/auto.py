"""`auto`: picks the candidates that suit the data, tunes them, combines them and selects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.optimize import nnls

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model, as_model
from reco.core.scorer import Scorer
from reco.data.dataset import Dataset
from reco.data.splits import Holdout, Method, hold_out, split
from reco.hybrids import TwoStage, Weighted
from reco.hybrids.blend_weights import learn_weights
from reco.hybrids.hybrid import possible
from reco.tuning.judges import ListJudge, Objective, RatingJudge
from reco.tuning.study import HALF_LIVES, Attempt, Study

# The cheapest come first, so that any budget leaves something usable.
_KINDS: dict[Objective, tuple[str, ...]] = {
    "ndcg": (
        "popular",
        "item_knn",
        "sequence",
        "rp3beta",
        "ease",
        "graph_filter",
        "als",
        "user_knn",
        "tfidf",
    ),
    "rmse": ("baseline", "item_knn", "bayesian_mf", "user_knn", "svd"),
}
_TUNING_SHARE = 0.6
_TRIAL_USERS, _FINAL_USERS, _FEWEST = 2000, 6000, 30
_MOST_PARTS, _MOST_WINDOWS = 7, 6
_TREE_SECONDS_PER_USER = 0.002


class Tuning(BaseModel):
    model: AnyModel
    attempts: list[Attempt]
    finalists: list[Attempt]
    """The best single model and the combinations, judged on the same users."""


class Auto(Model):
    kind: Literal["auto"] = "auto"
    budget: PositiveFloat = 45.0
    """Seconds, the final fit included."""
    trials: PositiveInt | None = None
    """A number of trials in place of seconds, which gives the same result every time."""
    objective: Objective = "ndcg"
    seed: NonNegativeInt = 0

    def missing(self, data: Dataset) -> str | None:
        return "ratings" if self.objective == "rmse" and not data.scale else None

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
        clock = _Clock(np.inf if self.trials else self.budget, progress, perf_counter())
        for_lists = self.objective == "ndcg"
        method = (method or split(data).method) if for_lists else "hashed"
        holdout = hold_out(data, method)
        # Settings are tuned on the window before, so that the finalists meet events new to all.
        earlier = hold_out(holdout.past, method) if for_lists else holdout
        judge = (ListJudge if for_lists else RatingJudge)(earlier, fitter, _TRIAL_USERS)
        models = possible(_KINDS[self.objective], data)
        if judge.size < _FEWEST:  # Too little to choose by, so what needs the least.
            safe = as_model("switching" if for_lists else "baseline").resolved(data)
            return Tuning(model=safe, attempts=[], finalists=[])

        studies = self._studies(models, former, earlier, judge, fitter, clock)
        bests = sorted((study.best for study in studies), key=lambda attempt: -attempt.quality)
        finalists = bests[:1]
        if len(bests) > 1 and isinstance(judge, RatingJudge):
            finalists += _blend_ratings(bests, judge, clock.left / refits)
        elif len(bests) > 1:
            finalists = self._combine(
                _with_anchor(bests, studies), earlier, holdout, method, fitter, clock, refits
            )
        return Tuning(
            model=max(finalists, key=lambda attempt: attempt.quality).model,
            attempts=[attempt for study in studies for attempt in study.attempts],
            finalists=finalists,
        )

    def _studies(
        self,
        models: Sequence[Model],
        former: Model | None,
        holdout: Holdout,
        judge: Callable[[Model], float],
        fitter: Fitter,
        clock: "_Clock",
    ) -> list[Study]:
        """Gives each kind a first trial, and then most of the time to those that lead."""
        earlier = [former, *former.nested] if former else []
        studies: list[Study] = []
        reserve = (1 - _TUNING_SHARE) * min(clock.budget, 1e9)

        def affordable(seconds: float) -> bool:
            done = sum(len(study.attempts) for study in studies)
            return done < self.trials if self.trials else seconds < clock.left - reserve

        for model in models:
            # It will be fitted twice more at the least.
            if not studies or affordable(3 * model.seconds(holdout.past)):
                starts = [start for start in earlier if start.kind == model.kind]
                study = Study(model, starts, holdout.past, self.objective == "ndcg", self.seed)
                study.attempt(judge, fitter)
                studies += [study] * (study.best.quality > -np.inf)

        def due(study: Study) -> float:
            best = max(other.best.quality for other in studies)
            ratio = (
                study.best.quality / best if best > 0 else (best / (study.best.quality or -1)) ** 10
            )
            spent = len(study.attempts) if self.trials else study.seconds
            return float(spent / max(ratio, 0.3) ** 3)

        while live := [
            s for s in studies if not s.exhausted and affordable(s.seconds / len(s.attempts))
        ]:
            min(live, key=due).attempt(judge, fitter)
        return studies

    def _combine(
        self,
        bests: list[Attempt],
        earlier: Holdout,
        holdout: Holdout,
        method: Method,
        fitter: Fitter,
        clock: "_Clock",
        refits: int,
    ) -> list[Attempt]:
        """The best single model, a blend and a ranker, each if time is left for its refits."""
        judge = ListJudge(holdout, fitter, _FINAL_USERS if clock.left > 60 else _TRIAL_USERS)
        per_user = 1 / min(judge.size, _TRIAL_USERS)

        def seconds(parts: Sequence[Attempt], fits: int, passes: int) -> float:
            return sum(
                fits * p.fit_seconds + passes * p.judge_seconds * per_user * judge.size
                for p in parts
            )

        def judged(model: Model) -> Attempt:
            start = perf_counter()
            fitter.fit(model, holdout.past)
            fitted, quality = perf_counter(), judge(model)
            return Attempt(
                model=model,
                quality=quality,
                fit_seconds=fitted - start,
                judge_seconds=perf_counter() - fitted,
            )

        def ranker_seconds(parts: Sequence[Attempt], windows: int) -> float:
            trees = _TREE_SECONDS_PER_USER * judge.size * windows * (1 + refits)
            return trees + seconds(parts, windows + refits, windows + refits + 3)

        parts: list[Attempt] = []
        for attempt in bests:
            if len(parts) < _MOST_PARTS and ranker_seconds([*parts, attempt], 1) < clock.left:
                parts.append(attempt)
        ranks = len(parts) > 1
        parts = (
            parts
            if ranks
            else [
                p
                for n, p in enumerate(bests)
                if seconds(bests[: n + 1], refits + 1, 3) < clock.left
            ]
        )
        if len(parts) < 2:
            return bests[:1]

        models = tuple(part.model for part in parts)
        weights = learn_weights(
            [fitter.fit(model, earlier.past) for model in models], earlier, self.seed
        )
        used = [n for n, weight in enumerate(weights) if weight]
        blend = Weighted(
            parts=tuple(models[n] for n in used), weights=tuple(weights[n] for n in used)
        )
        finalists = [judged(bests[0].model), judged(blend)]
        fitting = [
            n
            for n in range(1, _MOST_WINDOWS + 1)
            if ranker_seconds(parts, n) - seconds(parts, 0, 2) < clock.left
        ]
        if ranks and fitting:
            windows = 2 if self.trials else fitting[-1]
            ranker = TwoStage(
                parts=models, windows=windows, users=judge.size, method=method, seed=self.seed
            )
            finalists.append(judged(ranker))
        return finalists


@dataclass(frozen=True)
class _Clock:
    budget: float
    progress: Callable[[float], None]
    start: float

    @property
    def left(self) -> float:
        spent = perf_counter() - self.start
        self.progress(min(spent / self.budget, 1))
        return self.budget - spent


def _with_anchor(bests: list[Attempt], studies: list[Study]) -> list[Attempt]:
    """With the best model that forgets nothing, since what is tuned may follow a passing season."""
    firsts = (study.attempts[0] for study in studies)
    steady = [a for a in firsts if a.model == a.model.for_training and not a.model.half_life_days]
    anchor = max(steady, key=lambda attempt: attempt.quality, default=bests[0])
    heeds_time = any(getattr(bests[0].model, name) for name in HALF_LIVES)
    return [*bests[:3], anchor, *bests[3:]] if heeds_time and anchor not in bests else bests


def _blend_ratings(bests: list[Attempt], judge: RatingJudge, seconds: float) -> list[Attempt]:
    """Weights that sum to one, by least squares on the parts' errors."""
    parts = [
        a.model
        for n, a in enumerate(bests)
        if 1.2 * sum(b.fit_seconds for b in bests[: n + 1]) < seconds
    ]
    if len(parts) < 2:
        return []
    errors = np.column_stack([judge.errors(part) for part in parts]) / np.sqrt(judge.size)
    weights = nnls(
        np.vstack([errors, np.full(len(parts), 1e3)]), np.append(np.zeros(judge.size), 1e3)
    )[0]
    used = np.flatnonzero(weights > 0.02)
    blend = Weighted(parts=tuple(parts[n] for n in used), weights=tuple(weights[used].round(3)))
    return [Attempt(model=blend, quality=judge(blend), fit_seconds=0, judge_seconds=0)]
