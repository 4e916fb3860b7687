"""Running Great Expectations: our rules and the user's own, on tables in memory."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import registry

from reco.errors import InputError, suggestion
from reco.ops.settings import Expectation
from reco.report.summary import Check


@dataclass(frozen=True)
class Rule:
    name: str
    expectation: Any
    message: str = ""
    """By default, what Great Expectations saw."""
    waivable: bool = False
    personal: bool = False
    """Whether its values are about users, and so must not be quoted in logs and notices."""


def users_rule(stated: Expectation, columns: list[str]) -> Rule:
    known = registry.list_registered_expectation_implementations()
    if stated.type not in known:
        nearest = suggestion(stated.type, (name for name in known if name.startswith("expect_")))
        raise InputError(f"There is no expectation '{stated.type}'. {nearest}")
    arguments = stated.model_extra or {}
    column = arguments.get("column")
    if column is not None and column not in columns:
        raise InputError(
            f"{stated.type}: the {stated.table} have no column '{column}'. "
            f"{suggestion(str(column), columns)}"
        )
    try:
        expectation = registry.get_expectation_impl(stated.type)(**arguments)
    except (ValueError, TypeError, gx.exceptions.GreatExpectationsError) as error:
        raise InputError(f"{stated.type}: {' '.join(str(error).split())}") from None
    settings = ", ".join(f"{key} = {value!r}" for key, value in arguments.items())
    personal = stated.table == "users" or (stated.table == "events" and column in ("user", None))
    return Rule(f"{stated.type} on {stated.table} ({settings})", expectation, personal=personal)


def validate(frame: pd.DataFrame, rules: list[Rule]) -> list[Check]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("reco").add_dataframe_asset("table")
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    rules = list({rule.name: rule for rule in rules}.values())
    for rule in rules:
        rule.expectation.meta = {"rule": rule.name}
    suite = gx.ExpectationSuite("reco", expectations=[rule.expectation for rule in rules])
    results = {
        result.expectation_config.meta["rule"]: result
        for result in batch.validate(suite).results
        if result.expectation_config
    }
    return [
        Check(name=rule.name, passed=True)
        if results[rule.name].success
        else Check(
            name=rule.name,
            passed=False,
            message=rule.message or f"{rule.name} failed: {_seen(results[rule.name], rule)}.",
            waivable=rule.waivable,
        )
        for rule in rules
    ]


def _seen(outcome: Any, rule: Rule) -> str:
    result = outcome.result
    if count := result.get("unexpected_count"):
        if rule.personal:
            return f"{count:,} rows do not fit"
        examples = dict.fromkeys(map(str, result.get("partial_unexpected_list", [])))
        return f"{count:,} rows do not fit, such as {', '.join(list(examples)[:3])[:200]}"
    if "observed_value" in result:
        found = result["observed_value"]
        quotable = isinstance(found, Real) or not rule.personal
        return f"found {str(found)[:200]}" if quotable else "other values were found"
    causes = (about for about in outcome.exception_info.values() if hasattr(about, "get"))
    return next(
        (str(about.get("exception_message")) for about in causes), "it could not be checked"
    )
