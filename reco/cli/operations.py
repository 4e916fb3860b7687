"""The commands that keep a project running, and show how it does."""

import os
from pathlib import Path
from typing import Annotated

import typer

from reco.cli.options import between_runs, open_registry, read_settings, served_settings
from reco.cli.output import Json, notice, show, show_progress
from reco.errors import InputError
from reco.report.text import text

Port = Annotated[int, typer.Option(min=1, max=65535)]


def up(api_port: Port = 8000, prefect_port: Port = 4200, mlflow_port: Port = 5000) -> None:
    """Start Prefect, MLflow, the schedules and the API on this machine. Ctrl-C stops them all."""
    from reco.data.reading.location import without_secrets
    from reco.ops.journal import Journal
    from reco.ops.parts import api_part, mlflow_part, prefect_login, prefect_part
    from reco.ops.project import Project
    from reco.ops.stack import Part, run_together

    project, settings = Project(), read_settings()
    notice("Starting")
    # The store is made once, before several processes would try.
    page = Journal(project, served_settings().registered_name).save_view()
    parts = {
        "MLFLOW_TRACKING_URI": mlflow_part(project, mlflow_port),
        "PREFECT_API_URL": prefect_part(project, prefect_port),
    }
    servers = [part for variable, part in parts.items() if not os.environ.get(variable)]
    servers.append(api := api_part(api_port))
    prefect = parts["PREFECT_API_URL"]
    runner = Part("Schedules", ["reco", "schedule"], env=prefect.env if prefect in servers else {})

    def ready() -> None:
        print(f"API and explorer  {api.url}")
        for variable, part in parts.items():
            own = part.url + (page if part.name == "MLflow" else "")
            print(
                f"{part.name:<17} {without_secrets(os.environ.get(variable, '')) or own}",
                flush=True,
            )
        if prefect in servers:
            notice(f"Prefect's password is the line in {prefect_login(project)}")
        notice(f"The logs are in {project.state / 'logs'}. Ctrl-C stops everything.")

    if not (has_data := bool(settings.data.sources)):
        notice("reco.toml names no data, so nothing is scheduled. See `reco init`.", "yellow")
    run_together(project, [servers, [runner] * has_data], ready)


def ui(
    mlflow_port: Annotated[int, typer.Option("--mlflow-port", "--port", min=1, max=65535)] = 5000,
) -> None:
    """Start MLflow alone, to compare this project's runs."""
    from reco.data.reading.location import without_secrets
    from reco.ops.journal import Journal
    from reco.ops.parts import mlflow_part
    from reco.ops.stack import run_together

    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        raise InputError(
            f"This project's runs are at {without_secrets(uri)}, by MLFLOW_TRACKING_URI."
        )
    registry = open_registry()
    part = mlflow_part(registry.project, mlflow_port)
    page = Journal(registry.project, registry.name).save_view()
    run_together(registry.project, [[part]], lambda: print(part.url + page, flush=True))


def schedule() -> None:
    """Register the schedules with the Prefect server in PREFECT_API_URL, and run them here."""
    from reco.data.reading.load import check_sources

    if not os.environ.get("PREFECT_API_URL"):
        raise InputError("Set PREFECT_API_URL to a Prefect server, or let `reco up` start one.")
    check_sources((settings := read_settings()).data)
    show_progress()
    from reco.flows.deployments import run_on_schedule

    run_on_schedule(settings)


def clean(as_json: Json = False) -> None:
    """Remove old versions' files, runs, copies of data and served lists, as `[keep]` says."""
    from reco.ops import cleaning

    settings = served_settings()
    with between_runs():
        removed = cleaning.clean(open_registry(settings), settings)
    counts = ", ".join(f"{name}: {count:,}" for name, count in removed.items())
    show(text(f"Removed {counts}."), removed, as_json)


def report(
    out: Annotated[Path | None, typer.Option(help="By default, in .reco.")] = None,
    as_json: Json = False,
) -> None:
    """Write the last run's report as one HTML file, with the live test as it stands now."""
    from reco.files import write_text
    from reco.ops.reporting import report_page
    from reco.ops.run import Run

    registry = open_registry(settings := served_settings())
    summaries = (
        run.summary for run in Run.latest_first(registry.project) if Run.summary.is_in(run)
    )
    if (summary := next((one for one in summaries if one.name == registry.name), None)) is None:
        raise InputError("No run in this folder has a report yet. Start with `reco run EVENTS`.")
    out = out or registry.project.state / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a page, so {out} must end in .html.")
    write_text(out, report_page(summary, registry, settings))
    show(text(out), {"report": str(out)}, as_json)
