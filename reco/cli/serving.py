"""The commands of the server and its event store."""

from typing import Annotated

import typer

from reco.cli.options import between_runs, served_settings
from reco.cli.output import Json, show
from reco.errors import InputError
from reco.report.text import text


def serve(
    host: Annotated[str, typer.Option(help="Any but loopback needs RECO_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that answer.")] = 1,
) -> None:
    """Serve the champion's lists over HTTP, and store what people do."""
    from reco.serving import server

    server.serve(served_settings(), host, port, workers)


def erase(
    user: Annotated[str, typer.Argument(help="The user's id.")], as_json: Json = False
) -> None:
    """Delete a user from the event store, and keep them out of all later training."""
    from reco.ops import feedback
    from reco.ops.project import Project

    project, settings, user = Project(), served_settings(), user.strip()
    if not (project.has_registry or feedback.existing_store(project, settings)):
        raise InputError(
            "There is no project here. Erase a user in the folder where runs are made."
        )
    with between_runs():
        counts = feedback.erase(project, settings, user)
    view = text(
        f"Erased user '{user}': {counts['events']:,} events and {counts['lists']:,} lists. "
        "They are now served as a stranger, and no run will learn from them.\n"
        "Your own files, and the versions registered so far, still hold their history."
    )
    show(view, {"user": user, **counts}, as_json)
