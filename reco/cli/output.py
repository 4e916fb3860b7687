"""Results go to stdout, as text or as one JSON document. All else goes to stderr."""

import logging
import os
import sys
import warnings
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console, RenderableType

from reco.report.text import text

if TYPE_CHECKING:
    from reco.experiments.analysis import AbResult

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def show(view: RenderableType, document: Any, as_json: bool) -> None:
    if as_json:
        from pydantic_core import to_json

        print(to_json(document, indent=2, inf_nan_mode="null", ensure_ascii=True).decode())
    else:
        console = Console(highlight=False)
        # A file or a pipe gets whole lines, so that paths and reasons can be found in it.
        console.width = console.width if console.is_terminal else 500
        console.print(view)


def show_ab(result: "AbResult", as_json: bool, **more: Any) -> None:
    from reco.report.ab_views import ab_document, ab_view

    show(ab_view(result), ab_document(result) | more, as_json)


def notice(message: str, style: str = "dim") -> None:
    Console(stderr=True).print(text(message, style), soft_wrap=True)


def fail(message: str) -> None:
    notice(f"Error: {message}", "red")


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage(), "yellow" if record.levelno > logging.INFO else "dim")


def show_progress() -> None:
    """Our progress, and none of the libraries' chatter unless `RECO_DEBUG` is set."""
    logger = logging.getLogger("reco")
    logger.addHandler(_Progress())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    if not os.environ.get("RECO_DEBUG"):
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        logging.getLogger("mlflow.store").setLevel(logging.CRITICAL)  # It raises what it logs.
        logging.raiseExceptions = False  # Or logs for a server that is away bury our own message.
        if not sys.warnoptions:
            warnings.simplefilter("ignore")
