"""The commands that read data and train."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Group

from reco.cli.data_options import DataOptions, with_data_options
from reco.cli.options import orchestrated, read_settings
from reco.cli.output import Json, show
from reco.report.text import heading, text

if TYPE_CHECKING:
    from reco.ops.run import Run
    from reco.ops.settings import Settings


def demo(as_json: Json = False) -> None:
    """Run the whole pipeline on a built-in synthetic shop."""
    from reco.ops.demo import demo_settings
    from reco.ops.project import Project

    _run_pipeline(demo_settings(Project(), read_settings().name), as_json)


@with_data_options
def run(
    data: DataOptions,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="The candidates. By default, all that fit.")
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For tuning. By default 45, or more for large data."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Run even with the last run's data and settings.")
    ] = False,
    accept_changes: Annotated[
        bool,
        typer.Option("--accept-changes", help="Take data that differs oddly from the last run's."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Validate, train, evaluate, register, promote on evidence, and simulate an A/B test."""
    _run_pipeline(read_settings(data, models, budget), as_json, force, accept_changes)


def _run_pipeline(
    settings: "Settings", as_json: bool, force: bool = False, accept_changes: bool = False
) -> None:
    from reco.data.reading.load import check_sources
    from reco.ops.run import Run
    from reco.report.views import summary_view

    check_sources(settings.data)
    with orchestrated("reco.ops.checks"):
        from reco.flows import pipeline

        finished = Run(pipeline(settings, force, accept_changes))
    summary = finished.summary
    links = f"\nReport: {summary.report}\nMLflow: {summary.comparison or 'reco ui'}"
    view = Group(summary_view(summary), text(links), _next_steps(finished))
    show(view, summary.document(), as_json)


def _next_steps(finished: "Run") -> Group:
    data = finished.dataset
    item = data.items.ids[int(data.strengths.sum(axis=0).argmax())]
    asker = f"--history={shlex.quote(item)}"
    if len(data):
        asker = _argument(data.users.ids[int(data.events.lengths.argmax())])
    steps = [f"reco recommend --explain {asker}", f"reco similar {_argument(item)}", "reco status"]
    if finished.settings.synthetic:
        steps.append("reco run YOUR_EVENTS.csv")
    return Group(heading("Try next"), *(text(f"  {step}") for step in steps))


def _argument(value: str) -> str:
    return ("-- " if value.startswith("-") else "") + shlex.quote(value)
