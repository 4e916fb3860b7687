"""An experiment in plain words: what won, by how much, how sure that is, and what to do next."""

from collections.abc import Iterator
from statistics import mean

from rich.console import RenderableType, group

from reco.experiments.analysis import AbResult, Method
from reco.experiments.comparison import Comparison
from reco.experiments.offpolicy import OffPolicyResult
from reco.report.text import heading, number, table, text

TITLES: dict[Method, str] = {
    "replay": "Simulated A/B test (replay)",
    "simulation": "A/B test on simulated shoppers",
    "offpolicy": "Off-policy estimate",
    "live": "A/B test",
}
CAVEATS: dict[Method, str] = {
    "replay": "A replay counts only what users went on to take; an unseen item is no dislike.",
    "simulation": "The shoppers are made up, so this shows the method, and nothing of real users.",
    "offpolicy": "It takes a click to depend on the item and its position alone.",
    "live": "This holds for one look at a finished test. For one that still runs, give --running.",
}


def finding(result: AbResult) -> str:
    """One sentence."""
    if result.verdict == "withheld":
        why = (
            "the log cannot vouch for this policy"
            if result.method == "offpolicy"
            else "the arms' sizes are off plan"
        )
        return f"There is no verdict, as {why}."
    words = {"inconclusive": "is not shown to differ from"}.get(
        result.verdict, f"is {result.verdict} than"
    )
    return (
        f"{result.treatment} {words} {result.control} in {result.metric}: {lift_in_words(result)}."
    )


def advice(result: AbResult) -> str:
    if result.verdict == "withheld":
        if result.method == "offpolicy":
            return "Do not act on this estimate."
        return "Find out why some users are missing from an arm, and then run the test again."
    if result.verdict == "worse":
        return f"Keep {result.control}."
    if result.verdict == "better":
        offline = result.method in ("replay", "offpolicy")
        return "Confirm it in a live test." if offline else f"Switch to {result.treatment}."
    if not result.users_needed:
        return "It takes more data to tell."
    arms = 1 if result.interleaved else len(result.arms)
    total = arms * result.users_needed
    needs = f"Finding a {result.worth_finding:.0%} lift takes {total:,} users in all"
    if result.users_needed <= mean(arm.users for arm in result.arms.values()):
        return f"{needs}, which it has had. Keep {result.control}."
    days = result.days_needed
    return (
        f"{needs}: {days:,} more day{'s' * (days != 1)} if new users keep coming."
        if days
        else f"{needs}."
    )


def ab_document(result: AbResult) -> dict[str, object]:
    return {**dict(result), "finding": finding(result), "advice": advice(result)}


@group()
def ab_view(result: AbResult) -> Iterator[RenderableType]:
    interleaved = ", interleaved" * result.interleaved
    yield heading(
        f"{TITLES[result.method]}{interleaved}: {result.treatment} against {result.control}"
    )
    grid = table("arm", ">users", ">value", "against the control", "verdict")
    for name, arm in result.arms.items():
        against = result.comparisons.get(name)
        compared = (lift_in_words(against), against.verdict) if against else ("", "")
        grid.add_row(text(name), f"{arm.users:,}", number(arm.value, ".4g"), *compared)
    yield grid
    if isinstance(result, OffPolicyResult):
        yield _estimates(result)
    for name, other in result.other_metrics.items():
        yield text(f"Also, {name}: {lift_in_words(other)}.")
    if result.paired:
        both = f"{lift_in_words(result.paired)}, {result.paired.verdict}"
        yield text(f"With both replayed for every user: {both}.")
    if result.srm_p_value == result.srm_p_value:
        yield text(f"The arms' sizes against the plan: p {_p(result.srm_p_value)}.")
    if result.users_in_several_arms:
        yield text(
            f"Left out for being in several arms: {result.users_in_several_arms:,} users.", "yellow"
        )
    yield from (text(note, "yellow") for note in result.notes)
    yield text(f"Verdict: {finding(result)} {advice(result)}", "bold")
    if result.interleaved:
        yield text("Interleaving tells which is preferred. Its lift is not the site's gain.", "dim")
    if result.sequential:
        yield text("The intervals allow for looking at any time.", "dim")
    if not (result.sequential and result.method == "live"):
        yield text(CAVEATS[result.method], "dim")


@group()
def _estimates(result: OffPolicyResult) -> Iterator[RenderableType]:
    rows = {
        "IPS": result.ips,
        "SNIPS": result.snips,
        "Doubly robust": result.dr,
        "Mean weight": result.mean_weight,
    }
    for name, found in rows.items():
        value, low, high = (number(one, ".4g") for one in (found.value, *found.interval))
        yield text(f"{name}: {value} ({low} to {high})")
    yield text(
        f"Effective impressions: {result.ess:,.0f}. Largest weight: {result.largest_weight:,.0f}. "
        f"Slots that the log could never show: {result.unsupported:.0%}."
    )


def lift_in_words(comparison: Comparison) -> str:
    if comparison.p_value != comparison.p_value:
        return "too little data"
    if comparison.lift != comparison.lift:
        return f"a difference of {comparison.difference:+.4g} (p {_p(comparison.p_value)})"
    low, high = (f"{bound:+.1%}" for bound in comparison.interval)
    return f"{comparison.lift:+.1%} (95% interval {low} to {high}, p {_p(comparison.p_value)})"


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"= {value:.3f}"
