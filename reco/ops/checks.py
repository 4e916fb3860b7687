"""The Great Expectations suite that data must pass before anything is trained on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from reco.data.dataset import Dataset
from reco.data.profile import Profile
from reco.report.summary import Check

_MOST_REJECTED = 0.5


@dataclass(frozen=True)
class Rule:
    name: str
    expectation: Any
    message: str


def run_checks(data: Dataset, profile: Profile) -> list[Check]:
    """Checks the totals, as a table of one row, and then the accepted events."""
    rows = profile.events + profile.rejected
    totals = {
        "events": profile.events,
        "users": profile.users,
        "items": profile.catalogue,
        "likes": profile.likes,
        "rejected_share": profile.rejected / max(rows, 1),
    }
    checks = _validate(pd.DataFrame([totals]), list(_rules_for_totals(profile)))
    return checks + _validate(data.to_frame(), list(_rules_for_events(data)))


def _rules_for_totals(profile: Profile) -> Iterator[Rule]:
    def at_least(column: str, fewest: int) -> Any:
        return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=fewest)

    reasons = ", ".join(f"{why}: {count:,}" for why, count in profile.rejected_by_reason.items())
    yield Rule(
        "most rows are usable",
        gxe.ExpectColumnValuesToBeBetween(column="rejected_share", max_value=_MOST_REJECTED),
        f"Most rows are unusable ({reasons}). Check the export, and the roles of its columns.",
    )
    yield Rule("there are events", at_least("events", 1), "There are no usable events.")
    if profile.events:
        single = "There is only one {0}. Check which column holds the {0}: --column {0}=NAME."
        yield Rule("there are several users", at_least("users", 2), single.format("user"))
        yield Rule("there are several items", at_least("items", 2), single.format("item"))
        yield Rule(
            "something is liked",
            at_least("likes", 1),
            "No event is a like. Check the ratings, the weights and `like_from`.",
        )


def _rules_for_events(data: Dataset) -> Iterator[Rule]:
    for column in ("user", "item", "timestamp") if data.timed else ("user", "item"):
        present = gxe.ExpectColumnValuesToNotBeNull(column=column)
        yield Rule(f"every event has its {column}", present, f"Some events have no {column}.")
    if scale := data.scale:
        yield Rule(
            "ratings are on the scale",
            gxe.ExpectColumnValuesToBeBetween(
                column="rating", min_value=scale.low, max_value=scale.high
            ),
            f"Some ratings lie outside {scale.low:g} to {scale.high:g}.",
        )


def _validate(frame: pd.DataFrame, rules: list[Rule]) -> list[Check]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("reco").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    for number, rule in enumerate(rules):
        rule.expectation.meta = {"rule": number}
    suite = gx.ExpectationSuite("reco", expectations=[rule.expectation for rule in rules])
    results = batch.validate(suite).results
    configs = (result.expectation_config for result in results if result.success)
    passed = {config.meta["rule"] for config in configs if config}
    return [
        Check(name=rule.name, passed=n in passed, message="" if n in passed else rule.message)
        for n, rule in enumerate(rules)
    ]
