"""The commands that read data and train."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Group

from reco.cli.options import Columns, Events, Items, orchestrated, read_settings
from reco.cli.output import Json, show, show_progress
from reco.report.text import heading, text

if TYPE_CHECKING:
    from reco.ops.run import Run
    from reco.ops.settings import Settings


def demo(as_json: Json = False) -> None:
    """Run the whole pipeline on a built-in synthetic shop."""
    from reco.ops.demo import demo_settings
    from reco.ops.project import Project

    _run_pipeline(demo_settings(Project(), read_settings().name), False, as_json)


def validate(
    events: Events = None, items: Items = None, columns: Columns = None, as_json: Json = False
) -> None:
    """Read and check the data."""
    from reco.ops import validation
    from reco.ops.project import Project
    from reco.ops.run import Run
    from reco.report.views import data_view

    show_progress()
    run = Run.start(Project(), read_settings(events, items, columns))
    validation.read_data(run)
    validation.check_data(run)
    result = run.validation
    verdict = [] if result.problems else [text(f"All {len(result.checks)} checks passed.", "green")]
    show(Group(data_view(result), *verdict), result.document(), as_json)
    validation.require_usable(result)


def run(
    events: Events = None,
    items: Items = None,
    columns: Columns = None,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="The candidates. By default, all that fit.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Run even with the last run's data and settings.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Validate, train, evaluate, register, promote on evidence, and simulate an A/B test."""
    _run_pipeline(read_settings(events, items, columns, models), force, as_json)


def _run_pipeline(settings: "Settings", force: bool, as_json: bool) -> None:
    from reco.ops.run import Run
    from reco.report.views import summary_view

    with orchestrated("reco.ops.checks"):
        from reco.flows import pipeline

        finished = Run(pipeline(settings, force))
    summary = finished.summary
    view = Group(summary_view(summary), text(f"\nReport: {summary.report}"), _next_steps(finished))
    show(view, summary.document(), as_json)


def _next_steps(finished: "Run") -> Group:
    data = finished.dataset
    user = data.users.ids[int(data.events.lengths.argmax())]
    item = data.items.ids[int(data.strengths.sum(axis=0).argmax())]
    steps = [f"reco recommend {_argument(user)}", f"reco similar {_argument(item)}", "reco status"]
    if finished.settings.synthetic:
        steps.append("reco run YOUR_EVENTS.csv")
    return Group(heading("Try next"), *(text(f"  {step}") for step in steps))


def _argument(value: str) -> str:
    return ("-- " if value.startswith("-") else "") + shlex.quote(value)
