"""The `reco ab` commands that simulate, and monitoring."""

from typing import TYPE_CHECKING, Annotated

import typer

from reco.cli.data_options import DataOptions, with_data_options
from reco.cli.options import open_registry, orchestrated, read_settings, with_a_champion
from reco.cli.output import Json, show, show_ab, show_progress
from reco.errors import InputError

if TYPE_CHECKING:
    from reco.ops.run import Run

_ARM = "A model's name, an alias or a version."


@with_data_options
def simulate(
    data: DataOptions,
    control: Annotated[
        str | None, typer.Option(help=f"{_ARM} By default, the former champion's recipe.")
    ] = None,
    treatment: Annotated[
        str | None, typer.Option(help=f"{_ARM} By default, the challenger's recipe.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Replay events, by default the last run's, as an A/B test. Neither arm trained on them."""
    from reco.ops.run import Run

    events = data.get("events")
    if data and not events:
        raise InputError("These options describe a file of events. Name that file too.")
    settings = read_settings(data)
    last = None if events and control and treatment else _last_evaluated_run()
    with orchestrated():
        from reco import flows

        run = Run(flows.validate(settings, accept_changes=True)) if events else last
        assert run is not None
        if events and last:
            run.evidence = last.evidence
        flows.simulate_ab(run.folder, control, treatment)
    show_ab(run.ab, as_json)


def demo(
    control: Annotated[str, typer.Option(help="A model's name.")] = "popular",
    treatment: Annotated[str, typer.Option(help="A model's name.")] = "als",
    interleave: Annotated[bool, typer.Option("--interleave", help="In place of two arms.")] = False,
    as_json: Json = False,
) -> None:
    """Watch a whole live test, with a real server and simulated shoppers. It leaves nothing."""
    from reco.serving.rehearsal import rehearse

    show_progress()
    show_ab(rehearse(control, treatment, interleave), as_json)


@with_data_options
def monitor(data: DataOptions, as_json: Json = False) -> None:
    """Look for drift in the data, the champion's quality and the served lists."""
    from reco.data.reading.load import check_sources
    from reco.ops.demo import demo_settings
    from reco.report.monitoring import monitoring_view

    registry, served = with_a_champion()
    settings = (
        demo_settings(registry.project, served.name) if served.synthetic else read_settings(data)
    )
    check_sources(settings.data)
    with orchestrated():
        from reco import flows

        found = flows.monitor(settings)
    show(monitoring_view(found), {"ok": not found.breaches, **found.model_dump()}, as_json)


def _last_evaluated_run() -> "Run":
    from reco.ops.run import Run

    registry = open_registry()
    for run in Run.latest_first(registry.project):
        if (
            Run.leaderboard.is_in(run)
            and Run.evidence.is_in(run)
            and run.settings.registered_name == registry.name
        ):
            return run
    raise InputError(
        "No run in this folder has evaluated models. Start with `reco run EVENTS`, "
        "or give EVENTS, --control and --treatment."
    )
