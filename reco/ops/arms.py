"""Which two models a replay compares, and on which events."""

from reco.core.model import Model
from reco.data.splits import Holdout, hold_out_after
from reco.errors import InputError
from reco.models import Popular
from reco.ops.registry import ALIASES
from reco.ops.run import Run
from reco.recommender.recommender import Recommender


def choose_arms(
    run: Run, control: str | None, treatment: str | None
) -> tuple[dict[str, Recommender], Holdout]:
    """Each arm is a model's name, an alias or a version. By default they come from the gate.

    Recipes are fitted before the replayed events, and stored versions are replayed only on events
    after the last one they trained on.
    """
    defaults = _gate_recipes(run) if None in (control, treatment) else (Popular(), Popular())
    arms = [
        (default.kind, default) if name is None else _named(run, name)
        for name, default in zip((control, treatment), defaults, strict=True)
    ]
    stored = {name: arm for name, arm in arms if isinstance(arm, Recommender)}
    holdout = _after_training(run, stored) if stored else run.split.test
    names = [name for name, _ in arms]
    if names[0] == names[1]:
        names = [f"{names[0]} (control)", f"{names[1]} (treatment)"]
    fitted = [
        arm if isinstance(arm, Recommender) else Recommender.fit(arm, holdout.past, run.fitter)
        for _, arm in arms
    ]
    return dict(zip(names, fitted, strict=True)), holdout


def _gate_recipes(run: Run) -> tuple[Model, Model]:
    """The former champion's recipe and the challenger's, with `popular` for a missing control."""
    evidence = run.evidence
    trials = evidence.champion, evidence.challenger
    recipes = list(dict.fromkeys(trial.model for trial in trials if trial and not trial.error))
    control, treatment = [Popular(), Popular(), *recipes][-2:]
    return control, treatment


def _named(run: Run, name: str) -> tuple[str, Model | Recommender]:
    if name in ALIASES or name.isdecimal():
        registry = run.registry
        version = registry.version(name)
        return f"version {version.number}", registry.load(version)
    return name, run.settings.named(name)[0]


def _after_training(run: Run, stored: dict[str, Recommender]) -> Holdout:
    ends = [model.trained_until for model in stored.values() if model.trained_until]
    if len(ends) < len(stored) or not run.dataset.timed:
        raise InputError(
            "Without timestamps, nothing tells which events a stored version has not seen. "
            "Compare recipes instead, by their names."
        )
    holdout = hold_out_after(run.dataset, max(ends))
    if not len(holdout.future):
        raise InputError(
            f"No event is later than {max(ends):%Y-%m-%d %H:%M:%S}, up to which "
            f"{' or '.join(stored)} trained. Give newer events, or compare recipes by their names."
        )
    if 2 * len(holdout.past) < min(len(model.histories.items) for model in stored.values()):
        raise InputError(
            f"These events lack most of those up to {max(ends):%Y-%m-%d}, so known users would be "
            "replayed as strangers. Give the earlier events too."
        )
    return holdout
