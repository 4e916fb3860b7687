"""The `reco ab` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from reco.cli.data_options import DataOptions, with_data_options
from reco.cli.options import open_registry, orchestrated, read_settings
from reco.cli.output import Json, show
from reco.errors import InputError

if TYPE_CHECKING:
    from reco.ops.run import Run

app = typer.Typer(help="Compare two models' click-through.", no_args_is_help=True)

_ARM = "A model's name, an alias or a version."


@app.command()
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
    from reco.report.views import ab_view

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
    show(ab_view(run.ab), run.ab, as_json)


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
