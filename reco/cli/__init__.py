"""The `reco` command. Each command imports what it needs when it runs, so that help is instant."""

import os
import sys

import typer

from reco.cli import (
    data,
    experiments,
    lists,
    live_tests,
    log_analysis,
    operations,
    pipeline,
    registry,
    serving,
)
from reco.cli.output import fail
from reco.errors import InputError
from reco.startup import spare_the_collector

app = typer.Typer(
    help="Train, evaluate, promote and ask recommenders. Start with `reco demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for _command in (
    pipeline.demo,
    data.init,
    data.validate,
    pipeline.run,
    lists.recommend,
    lists.similar,
    lists.questions,
    serving.serve,
    serving.erase,
    registry.status,
    registry.promote,
    registry.rollback,
    experiments.monitor,
    operations.report,
    operations.up,
    operations.ui,
    operations.schedule,
    operations.clean,
):
    app.command()(_command)

_ab = typer.Typer(help="Compare models: by replay, from a log, or live.", no_args_is_help=True)
for _ab_command in (
    experiments.demo,
    experiments.simulate,
    live_tests.start,
    live_tests.status,
    live_tests.stop,
    live_tests.check,
    log_analysis.analyze,
    log_analysis.offpolicy,
):
    _ab.command()(_ab_command)
app.add_typer(_ab, name="ab")


def main() -> None:
    spare_the_collector()
    try:
        app()
    except InputError as error:
        fail(str(error))
        sys.exit(2)
    except Exception as error:
        if os.environ.get("RECO_DEBUG"):
            raise
        from reco.data.reading.location import scrubbed
        from reco.ops.transient import in_plain_words

        unforeseen = f"{type(error).__name__}: {error}\nRECO_DEBUG=1 shows the traceback."
        fail(in_plain_words(error) or scrubbed(unforeseen))
        sys.exit(1)
