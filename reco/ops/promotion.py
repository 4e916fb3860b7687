"""Moving the aliases: by the gate's decision, by hand, and back again."""

from reco.errors import InputError
from reco.evaluation.gate import Decision, Standing
from reco.ops.registry import Moves, Registry
from reco.ops.version import Version

BEAT = "beat"
"""A version's tag: the champion's recipe that it beat at the gate, if it waits for more."""


def standing(registry: Registry) -> Standing:
    number = registry.alias("champion")
    if number is None:
        return Standing()
    champion = registry.version(number)
    rejected = registry.rejected_versions()
    return Standing(
        champion=number,
        model=champion.model,
        fingerprint=champion.tags["data"],
        spread=float(champion.tags["spread"]),
        held_recipes=frozenset(v.model.recipe for v in rejected if v.rejected == "recipe"),
        held_tuning=any(v.rejected == "recipe" and "tuned" in v.tags for v in rejected),
        held_fits=frozenset(version.fit for version in rejected),
    )


def carry_out(
    registry: Registry,
    decision: Decision,
    assumed: Standing,
    winner: str | None,
    challenger: str | None,
) -> bool:
    """Applies a decision that was made on the `assumed` standing, if that still holds."""
    with registry.lock() as move:
        now = standing(registry)
        if (now.champion, now.held_fits) != (assumed.champion, assumed.held_fits):
            return False
        champion, moves = winner or now.champion, _crowning(registry, winner, now.champion)
        move(moves | {"challenger": None if challenger == champion else challenger})
        if challenger and now.model:
            registry.tag(challenger, BEAT, now.model.recipe if decision.awaiting else "")
        if challenger not in (None, champion):
            registry.describe(str(challenger), f"Not promoted. {decision.reason}")
        if champion is not None:
            registry.record(champion, decision.outcome, decision.reason)
    return True


def promote(
    registry: Registry,
    reference: str = "challenger",
    reason: str = "Promoted by hand.",
    over: str | None = None,
) -> Version:
    """Makes a version the champion without the gate, and lifts any hold on it or its recipe.

    With `over`, only in place of that recipe.
    """
    version = registry.version(reference)
    registry.load(version, fresh=True)  # What others cannot load must not become the champion.
    with registry.lock() as move:
        aliases = registry.aliases()
        if aliases["champion"] == version.number:
            raise InputError(f"Version {version.number} is already the champion.")
        if "retired" in registry.version(version.number).tags:
            raise InputError(f"Version {version.number} has just been cleaned up.")
        if over is not None and registry.version("champion").model.recipe != over:
            raise InputError("The champion has just changed. Look at `reco status`.")
        challenger = None if aliases["challenger"] == version.number else aliases["challenger"]
        move(_crowning(registry, version.number, aliases["champion"]) | {"challenger": challenger})
        _lift_holds(registry, version)
        registry.record(version.number, "promoted", reason)
    return version


def rollback(registry: Registry) -> tuple[Version, Version]:
    """Restores the previous champion. Gives it, and the version that is now held back."""
    registry.recover()
    before = registry.aliases()
    if before["champion"] is None or before["previous"] in (None, before["champion"]):
        raise InputError(f"'{registry.name}' has no previous champion to roll back to.")
    restored, rejected = registry.version("previous"), registry.version("champion")
    registry.load(restored, fresh=True)
    with registry.lock() as move:
        if registry.aliases() != before:
            raise InputError(
                "The champion has just changed. Look at `reco status`, then try again."
            )
        same_recipe = rejected.model.recipe == restored.model.recipe
        registry.tag(rejected.number, "rejected", "fit" if same_recipe else "recipe")
        sound = {v.number for v in registry.versions() if not (v.rejected or "retired" in v.tags)}
        earlier = restored.tags.get("replaced")
        previous = earlier if earlier in sound else None
        move({"champion": restored.number, "previous": previous, "challenger": rejected.number})
        registry.describe(rejected.number, f"Rolled back to version {restored.number}.")
        registry.record(
            restored.number, "rolled_back", f"Version {rejected.number} was rolled back."
        )
    return restored, rejected


def _crowning(registry: Registry, number: str | None, former: str | None) -> Moves:
    if number is None:
        return {}
    if former is not None:
        registry.tag(number, "replaced", former)
    return {"champion": number, "previous": former}


def _lift_holds(registry: Registry, promoted: Version) -> None:
    for version in registry.rejected_versions():
        if version.model.recipe == promoted.model.recipe:
            # Another fit of this recipe stays rejected in itself.
            registry.tag(version.number, "rejected", None if version.fit == promoted.fit else "fit")
