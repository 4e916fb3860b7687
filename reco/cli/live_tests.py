"""The `reco ab` commands of live tests."""

from typing import TYPE_CHECKING, Annotated

import typer

from reco.cli.options import orchestrated, with_a_champion
from reco.cli.output import Json, notice, show, show_ab
from reco.errors import InputError
from reco.report.text import text

if TYPE_CHECKING:
    from reco.experiments.analysis import AbResult
    from reco.feedback.live_tests import LiveTest
    from reco.ops.live_tests import LiveTests


def start(
    versions: Annotated[
        list[str] | None,
        typer.Argument(
            help="Versions or aliases, the control first. By default: champion challenger."
        ),
    ] = None,
    share: Annotated[
        list[float] | None, typer.Option(help="Of the users, once per version. By default, equal.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="clicks, purchases, high_ratings or revenue.")
    ] = None,
    placement: Annotated[str | None, typer.Option(help="By default, all.")] = None,
    days: Annotated[float | None, typer.Option(help="Until it ends by itself: 14.")] = None,
    window_hours: Annotated[
        float | None, typer.Option(help="For how long a list's events count: 24.")
    ] = None,
    interleave: Annotated[
        bool | None, typer.Option("--interleave/--split", help="Mix two versions in each list.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start a live test. What is not given comes from `[promotion]` in reco.toml."""
    from reco.experiments.plan import Design
    from reco.ops.live_tests import LiveTests

    registry, settings = with_a_champion()
    given = {
        "metric": metric,
        "placement": placement,
        "days": days,
        "window_hours": window_hours,
        "interleave": interleave,
    }
    stated = settings.promotion.model_dump(include=set(Design.model_fields))
    design = Design.of(stated | {k: v for k, v in given.items() if v is not None}, "The test")
    tests = LiveTests(registry, settings)
    plan = tests.start(versions or ["champion", "challenger"], design, share or ())
    arms = ", ".join(
        f"version {v} ({s:.0%})" for v, s in zip(plan.versions, plan.shares, strict=True)
    )
    view = text(
        f"Test {plan.id} has begun: {arms}. It ends on {plan.deadline:%Y-%m-%d}.\n"
        "`reco serve` follows within seconds. Look at `reco ab status` as often as you like."
    )
    if as_json:
        _show(tests, _latest(tests), None, as_json)
    else:
        show(view, plan, as_json)


def status(as_json: Json = False) -> None:
    """Show how the running test stands, or how the last one ended."""
    tests = _open()
    tests.end_if_overdue()
    _show(tests, _latest(tests), None, as_json)


def stop(as_json: Json = False) -> None:
    """End the running test. Everyone gets the champion again, and nothing is promoted."""
    tests = _open()
    if (test := _latest(tests)).stopped is not None:
        raise InputError("No test is running. `reco ab status` shows the last one.")
    tests.stop(test, result := tests.result(test), "It was stopped by hand.")
    _show(tests, _latest(tests), result, as_json)


def check(as_json: Json = False) -> None:
    """Follow the promotion policy: promote on a win, stop on harm, or start a test that is due."""
    registry, settings = with_a_champion()
    with orchestrated():
        from reco import flows

        news = flows.check_live_test(settings)
    champion = registry.alias("champion")
    show(
        text(f"The champion is version {champion}."), {"news": news, "champion": champion}, as_json
    )


def _open() -> "LiveTests":
    from reco.ops.live_tests import LiveTests

    return LiveTests(*with_a_champion())


def _latest(tests: "LiveTests") -> "LiveTest":
    if (test := tests.latest()) is None:
        raise InputError("There has been no live test. `reco ab start` begins one.")
    return test


def _show(tests: "LiveTests", test: "LiveTest", result: "AbResult | None", as_json: bool) -> None:
    plan, running = test.plan, test.stopped is None
    state = (
        f"runs until {plan.deadline:%Y-%m-%d %H:%M} UTC."
        if running
        else f"has ended. {test.outcome}"
    )
    if running and plan.overdue:
        state = "has reached its deadline. `reco ab check` acts on it."
    notice(f"Test {plan.id} {state}")
    show_ab(result or tests.result(test), as_json, plan=plan, running=running, outcome=test.outcome)
