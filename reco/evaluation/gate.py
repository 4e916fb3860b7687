"""The promotion gate, as a pure decision."""

from math import nan
from typing import Literal, TypeAlias

from pydantic import BaseModel

from reco.core.model import AnyModel, Model
from reco.evaluation.estimates import Estimate, Number
from reco.evaluation.evidence import Evidence, Trial
from reco.evaluation.leaderboard import K

Outcome: TypeAlias = Literal["promoted", "refreshed", "kept", "unchanged"]

# Coverage has collapsed when lists are hardly more varied than popularity's, and the champion's
# were this many times more varied than that.
_NARROW_SPREAD = 1.5
_COLLAPSE = 4.0


class Standing(BaseModel):
    """What the registry says that bears on the decision."""

    champion: str | None = None
    """Its version."""
    model: AnyModel | None = None
    fingerprint: str | None = None
    spread: Number = nan
    held_recipes: frozenset[str] = frozenset()
    """Changes of recipe that were rolled back."""
    held_fits: frozenset[tuple[str, str]] = frozenset()
    """The recipe and data fingerprint of each version that was rolled back."""
    held_tuning: bool = False
    """Whether a tuned recipe was rolled back. Tuning would find its like again."""

    def holds(self, model: Model, tuned: bool = False) -> bool:
        """Whether a recipe was rolled back, or would bring one back in as a part of itself."""
        if model == self.model:
            return False
        if tuned and self.held_tuning:
            return True
        served = self.model.recipes if self.model else set()
        brought_in = {model.recipe} | (model.recipes - served)
        return bool(brought_in & self.held_recipes)


class Decision(BaseModel):
    outcome: Outcome
    reason: str
    model: AnyModel | None = None
    """The recipe that is to become champion, fitted on all the data."""
    awaiting: bool = False
    """Whether the challenger has passed the gate, and waits for more."""


def decide(
    evidence: Evidence, standing: Standing, fingerprint: str, needs: str | None = None
) -> Decision:
    """What to do with the data of this fingerprint. A new recipe may have further `needs`."""
    challenger, champion, awaiting = evidence.challenger, evidence.champion, False
    if champion is None:
        return _first_champion(evidence, standing, fingerprint)
    if champion.error:
        reason = (
            f"The champion's recipe could not be refitted, so nothing can be compared with it: "
            f"{champion.error} `reco promote` accepts the challenger without a comparison."
        )
        return Decision(outcome="kept", reason=reason)

    if challenger is None:
        finding = "No candidate was eligible."
    elif challenger.model.recipe == champion.model.recipe:
        finding = f"The champion's recipe, {champion.model.kind}, is still the best candidate."
    elif refusal := objection(challenger, standing, fingerprint):
        finding = f"{challenger.model.kind} was refused: {refusal}."
    else:
        numbers = f"{_signed(evidence.gain)} on {evidence.users:,} test users"
        wins = evidence.gain.low > 0
        verb = "beats" if wins else "is not shown to beat"
        finding = f"{challenger.model.kind} {verb} the champion's {champion.model.kind}: {numbers}."
        if wins:
            if needs is None:
                return Decision(outcome="promoted", reason=finding, model=challenger.model)
            finding, awaiting = f"{finding} It still needs {needs}.", True
    decision = _without_a_new_recipe(finding, champion, standing, fingerprint)
    return decision.model_copy(update={"awaiting": awaiting})


def _without_a_new_recipe(
    finding: str, champion: Trial, standing: Standing, fingerprint: str
) -> Decision:
    if standing.fingerprint == fingerprint:
        return Decision(outcome="kept", reason=f"{finding} The champion already knows this data.")
    if refusal := objection(champion, standing, fingerprint):
        reason = f"{finding} The champion's recipe on the new data was refused: {refusal}."
        return Decision(outcome="kept", reason=reason)
    reason = f"{finding} The champion's recipe was refitted on the new data."
    return Decision(outcome="refreshed", reason=reason, model=champion.model)


def _first_champion(evidence: Evidence, standing: Standing, fingerprint: str) -> Decision:
    challenger, popular = evidence.challenger, evidence.popular.model
    if challenger is None:
        reason = "No candidate could be trained, so popular is the first champion."
        return Decision(outcome="promoted", reason=reason, model=popular)
    name = challenger.model.kind
    if refusal := objection(challenger, standing, fingerprint):
        reason = f"{name} was refused: {refusal}. So popular is the first champion."
        return Decision(outcome="promoted", reason=reason, model=popular)
    reason = f"{name} is the first champion."
    if not evidence.users:
        reason += " There are too few events to test it."
    elif challenger.model != popular:
        reason += (
            f" Against popular: {_signed(challenger.over_popular)} "
            f"on {evidence.users:,} test users."
        )
    return Decision(outcome="promoted", reason=reason, model=challenger.model)


def objection(trial: Trial, standing: Standing, fingerprint: str) -> str | None:
    """The first guardrail or hold that keeps this recipe from being served."""
    recipe = trial.model.recipe
    if trial.error:
        return f"it failed ({trial.error})"
    if trial.faults:
        return trial.faults[0]
    if standing.holds(trial.model) or (recipe, fingerprint) in standing.held_fits:
        return "it was rolled back, which holds until someone promotes it"
    if trial.over_popular.high < 0:
        return f"it is worse than popular, with {_signed(trial.over_popular)}"
    if trial.spread <= _NARROW_SPREAD and standing.spread >= _COLLAPSE * trial.spread:
        return (
            f"its coverage collapsed, to {trial.spread:.1f} times popular's "
            f"from the champion's {standing.spread:.1f}"
        )
    return None


def _signed(gain: Estimate) -> str:
    return f"NDCG@{K} {gain.value:+.4f} (95% interval {gain.low:+.4f} to {gain.high:+.4f})"
