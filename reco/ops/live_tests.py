"""Starting and ending live tests, by hand or by the promotion policy."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from reco.data.timing import DAY
from reco.errors import InputError
from reco.experiments.analysis import AbResult
from reco.experiments.plan import Design, Plan
from reco.feedback import live_tests
from reco.feedback.live_tests import LiveTest
from reco.feedback.store import now
from reco.ops import promotion
from reco.ops.feedback import open_store
from reco.ops.journal import Journal
from reco.ops.live_results import live_result
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.report.ab_views import finding

_MOST_ARMS = 10


class LiveTests:
    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry, self._settings = registry, settings
        self._store = open_store(registry.project, settings)

    def latest(self) -> LiveTest | None:
        return next(iter(live_tests.latest_first(self._store, self._registry.name)), None)

    def result(self, test: LiveTest) -> AbResult:
        return live_result(self._store, self._settings, test)

    def start(
        self,
        references: Sequence[str],
        design: Design,
        shares: Sequence[float] = (),
        automatic: bool = False,
    ) -> Plan:
        """The first is the control. Aliases are read now, so moving them later changes no arm."""
        versions = [self._registry.version(reference) for reference in references]
        numbers, shares = [version.number for version in versions], shares or [1.0] * len(versions)
        if len(set(numbers)) < len(numbers) or not 2 <= len(numbers) <= _MOST_ARMS:
            raise InputError(
                f"A test takes 2 to {_MOST_ARMS} different versions, not {', '.join(numbers)}."
            )
        if len(shares) != len(numbers) or not all(0 < share < float("inf") for share in shares):
            raise InputError(f"Give a share above 0 for each of the {len(numbers)} versions.")
        if design.interleave and len(numbers) != 2:
            raise InputError("Interleaving compares two versions.")
        design.check(self._settings.all_placements)
        self.end_if_overdue()
        scale, *_ = [self._registry.load(version).scale for version in versions]  # Each must load.
        if design.metric == "high_ratings" and scale is None:
            raise InputError("The metric high_ratings needs a model of data with ratings.")
        started = datetime.now(UTC)
        plan = Plan(
            **design.model_dump(include=set(Design.model_fields)),
            id=f"{started:%Y%m%d}-{uuid4().hex[:8]}",
            versions=tuple(numbers),
            recipes=tuple(version.model.recipe for version in versions),
            shares=tuple(share / sum(shares) for share in shares),
            started=started,
            like_from=scale.like_from if scale else None,
            automatic=automatic,
        )
        live_tests.begin(self._store, self._registry.name, plan)
        self._record("test_started", f"A live test of versions {' and '.join(numbers)} began.")
        return plan

    def stop(self, test: LiveTest, result: AbResult, why: str) -> str:
        outcome = f"{why} {finding(result)}"
        live_tests.end(self._store, test.plan, outcome)
        self._record("test_stopped", outcome)
        Journal(self._registry.project, self._registry.name).log_ab(None, result)
        return outcome

    def end_if_overdue(self) -> None:
        """The policy's own test waits for the policy, which may yet promote."""
        test = self.latest()
        if test and not (test.stopped or test.plan.automatic) and test.plan.overdue:
            self.stop(test, self.result(test), "It reached its deadline.")

    def end_if_showing(self, rolled_back: str) -> str | None:
        test = self.latest()
        if test is None or test.stopped or rolled_back not in test.plan.versions:
            return None
        return self.stop(test, self.result(test), f"Version {rolled_back} was rolled back.")

    def follow_policy(self) -> tuple[str, AbResult | None]:
        """Ends the running test if that is due, or starts one. Says what it did."""
        test = self.latest()
        if test is None or test.stopped is not None:
            return self._start_if_due(), None
        plan, result, registry = test.plan, self.result(test), self._registry
        late = plan.overdue
        if not plan.automatic:
            why = "It reached its deadline." if late else None
        elif any(registry.version(number).rejected for number in plan.versions):
            why = "One of its versions was rolled back."
        elif registry.version("champion").model.recipe != plan.recipes[0]:
            why = "The champion's recipe changed while it ran."
        elif result.verdict == "better" and self._settings.promotion.policy == "live":
            reason = f"It won a live test. {finding(result)}"
            promotion.promote(registry, plan.versions[1], reason, over=plan.recipes[0])
            why = f"Version {plan.versions[1]} won, and is the champion."
        elif result.verdict == "worse":
            why = f"Version {plan.versions[1]} did harm."
        else:
            why = "It reached its deadline without a win." if late else None
        if why is None:
            return f"The live test goes on. {finding(result)}", result
        return f"The live test has ended. {self.stop(test, result, why)}", result

    def _start_if_due(self) -> str:
        registry, policy = self._registry, self._settings.promotion
        if not (
            policy.policy == "live" and registry.alias("champion") and registry.alias("challenger")
        ):
            return "No live test is due."
        champion, challenger = registry.version("champion"), registry.version("challenger")
        if challenger.rejected or challenger.tags.get(promotion.BEAT) != champion.model.recipe:
            return "No live test is due: the challenger has not passed the gate."
        # Trying again and again would in the end let anything win.
        for plan, stopped, _ in live_tests.latest_first(self._store, registry.name):
            if plan.automatic and plan.recipes[0] == champion.model.recipe and stopped:
                if plan.recipes[1] == challenger.model.recipe:
                    return "No live test is due: the challenger's recipe has had one."
                if now() - stopped < policy.days * DAY:
                    return f"No live test is due until {policy.days:g} days after the last one."
        numbers = champion.number, challenger.number
        try:
            self.start(numbers, policy, (1 - policy.share, policy.share), automatic=True)
        except InputError as error:  # The champion must still be refreshed.
            return f"The live test cannot start: {error}"
        return f"A live test of version {challenger.number} against {champion.number} has begun."

    def _record(self, outcome: str, reason: str) -> None:
        if champion := self._registry.alias("champion"):
            self._registry.record(champion, outcome, reason)
