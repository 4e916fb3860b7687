"""Candidates side by side on the validation part."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf, isnan
from time import perf_counter
from typing import Self

from pydantic import BaseModel

from reco.core.fitter import Fitter
from reco.core.model import AnyModel, Model
from reco.data.splits import Holdout
from reco.evaluation.estimates import UNKNOWN, Estimate
from reco.evaluation.evaluate import evaluate_model
from reco.recommender.recommender import Recommender

K = 10
MAIN_METRIC = f"ndcg_at_{K}"

_MOST_USERS, _MOST_RATERS = 10_000, 1000
_NOT_OF_LISTS = ("auc", "rmse", "mae", "nmae", "prediction_coverage")


class Candidate(BaseModel):
    name: str
    model: AnyModel
    tuned: bool = False
    """Whether its settings were found by `auto`."""
    error: str | None = None
    """Why it has no metrics."""
    fit_seconds: float = 0.0
    evaluate_seconds: float = 0.0
    users: int = 0
    metrics: dict[str, Estimate] = {}

    @property
    def quality(self) -> Estimate:
        return self.metrics.get(MAIN_METRIC, UNKNOWN)

    def trained(self, holdout: Holdout, fitter: Fitter) -> Self:
        seconds = fitter.timed_fit(self.model, holdout.past).seconds
        return self.model_copy(update={"fit_seconds": seconds})

    def evaluated(self, holdout: Holdout, fitter: Fitter) -> Self:
        model = Recommender.fit(self.model, holdout.past, fitter)
        sample = fitter.shared("leaderboard", holdout, lambda: holdout.of_at_most(_MOST_USERS))
        start = perf_counter()
        result = evaluate_model(model, sample.future, K, raters=_MOST_RATERS)
        metrics = {
            name if name in _NOT_OF_LISTS else f"{name}_at_{K}": result[name] for name in result
        }
        metrics |= {f"{name}_{MAIN_METRIC}": group["ndcg"] for name, group in result.groups.items()}
        seconds, users = perf_counter() - start, len(result.per_user)
        return self.model_copy(
            update={"metrics": metrics, "users": users, "evaluate_seconds": seconds}
        )

    def failed(self, error: BaseException) -> Self:
        return self.model_copy(update={"error": str(error) or type(error).__name__})


def candidates(models: Sequence[Model]) -> list[Candidate]:
    """One per distinct recipe, named by its kind. The second of a kind is `als_2`, and so on."""
    seen: Counter[str] = Counter()
    named = []
    for model in {model.recipe: model for model in models}.values():
        seen[model.kind] += 1
        suffix = f"_{seen[model.kind]}" if seen[model.kind] > 1 else ""
        named.append(Candidate(name=model.kind + suffix, model=model))
    return named


def ranked(entries: Sequence[Candidate]) -> list[Candidate]:
    """Best first, failures last, and equals in the order given."""

    def place(entry: Candidate) -> tuple[bool, float]:
        return entry.error is not None, inf if isnan(entry.quality.value) else -entry.quality.value

    return sorted(entries, key=place)


def best(
    leaderboard: Sequence[Candidate], is_held: Callable[[Model, bool], bool]
) -> Candidate | None:
    eligible = (one for one in leaderboard if not one.error and not is_held(one.model, one.tuned))
    return next(eligible, None)
