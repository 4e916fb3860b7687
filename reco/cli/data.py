"""The commands that only read data."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Group

from reco.cli.data_options import DataOptions, with_data_options
from reco.cli.options import read_settings
from reco.cli.output import Json, notice, show, show_progress
from reco.errors import InputError
from reco.report.text import text


@with_data_options
def init(
    data: DataOptions,
    force: Annotated[bool, typer.Option("--force", help="Replace the reco.toml here.")] = False,
    as_json: Json = False,
) -> None:
    """Show what reco makes of the data, and write a commented reco.toml."""
    from reco.data.profile import Profile
    from reco.data.reading.load import read_dataset, require_events
    from reco.files import write_text
    from reco.ops.settings import SETTINGS_FILE, Settings
    from reco.ops.starter import starter_settings, suggestions
    from reco.report.data_views import data_view, understood_view
    from reco.report.summary import Validation

    target = Path(SETTINGS_FILE)
    if target.exists() and not force:
        raise InputError(f"There is a {SETTINGS_FILE} here already. --force replaces it.")
    settings = Settings.of({"data": data}).data
    dataset = read_dataset(settings)
    require_events(dataset)
    found = Validation(source=settings.name, profile=Profile.of(dataset), findings=dataset.findings)
    write_text(target, starter_settings(settings, dataset), private=settings.holds_secrets)
    if settings.holds_secrets:
        notice(f"{target} holds credentials. ${{NAME}} in a source reads a variable.", "yellow")
    hints = list(suggestions(dataset))
    view = Group(
        data_view(found),
        understood_view(dataset),
        *(text(f"\n{hint}", "yellow") for hint in hints),
        text(f"\nWrote {target}. Next: reco run"),
    )
    show(view, found.document() | {"settings": str(target), "suggestions": hints}, as_json)


@with_data_options
def validate(data: DataOptions, as_json: Json = False) -> None:
    """Read the data, check it, and compare it with the last accepted data."""
    from reco.ops import validation
    from reco.ops.project import Project
    from reco.ops.run import Run
    from reco.report.data_views import data_view
    from reco.report.summary import Check

    show_progress()
    settings = read_settings(data)
    run = Run.start(Project(), settings)
    validation.read_data(run, settings.data)
    validation.check_data(run)
    result = run.validation
    if not result.problems and (settings.placements or settings.serving.require):
        from reco.serving.local import placement_faults

        faults = placement_faults(settings, run.dataset)
        for name in settings.all_placements:
            fault = (
                f"The placement '{name}' cannot be served: {faults[name]}" if name in faults else ""
            )
            result.checks.append(Check(name=f"placement {name}", passed=not fault, message=fault))
    verdict = [] if result.problems else [text(f"All {len(result.checks)} checks passed.", "green")]
    show(Group(data_view(result), *verdict), result.document(), as_json)
    validation.require_usable(run.validation)
    if result.problems:  # Only the placements', which say nothing against the data.
        raise InputError("\n".join(result.problems))
