"""The `reco ab` commands that analyse a log."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from reco.cli.data_options import pairs, stated_settings
from reco.cli.options import read_settings, served_settings
from reco.cli.output import Json, show_ab
from reco.errors import InputError

if TYPE_CHECKING:
    from reco.data.reading.settings import Source
    from reco.experiments.analysis import AbResult

Reading = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="How to read it: sheet, table, encoding, decimal."
    ),
]


def _column(about: str) -> Any:
    return typer.Option(metavar="COL", help=about)


def analyze(
    file: Annotated[str, typer.Argument(help="A row per user, or many that add up.")],
    metric: Annotated[str, _column("What is measured, where more is better.")],
    user: Annotated[str | None, _column("Who was assigned.")] = None,
    arm: Annotated[str | None, _column("To what.")] = None,
    per: Annotated[str | None, _column("Makes it a ratio, such as clicks per impression.")] = None,
    covariate: Annotated[str | None, _column("A number from before the test, for CUPED.")] = None,
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="By default one so named, or else the first.")
    ] = None,
    share: Annotated[
        list[str] | None, typer.Option(metavar="ARM=SHARE", help="As planned, if not equal.")
    ] = None,
    running: Annotated[
        bool, typer.Option("--running", help="The test goes on, and may be looked at again.")
    ] = False,
    reading: Reading = None,
    as_json: Json = False,
) -> None:
    """Analyse anyone's A/B log."""
    from reco.experiments.outside_logs import analyse_log

    source = _source(file, reading, user=user, arm=arm, metric=metric, per=per, covariate=covariate)
    try:
        shares = {k: float(v) for k, v in pairs("--share", "ARM=SHARE", share or []).items()}
    except ValueError:
        raise InputError("--share takes ARM=SHARE, such as control=0.9.") from None
    horizon = read_settings().promotion.users if running else None
    _report(analyse_log(source, control, shares, horizon), as_json)


def offpolicy(
    file: Annotated[
        str | None, typer.Argument(help="A row per impression. By default, the server's own log.")
    ] = None,
    policy: Annotated[str, typer.Option(help="uniform, an alias or a version.")] = "challenger",
    placement: Annotated[str, typer.Option(help="Whose lists and rules count.")] = "default",
    user: Annotated[str | None, _column("Who saw it.")] = None,
    item: Annotated[str | None, _column("What was shown.")] = None,
    position: Annotated[str | None, _column("Where.")] = None,
    reward: Annotated[str | None, _column("Such as a click.")] = None,
    propensity: Annotated[str | None, _column("The chance of that item there.")] = None,
    reading: Reading = None,
    as_json: Json = False,
) -> None:
    """Estimate what a policy would have earned, from a log with propensities."""
    from reco.experiments.offpolicy import estimate
    from reco.experiments.outside_logs import read_bandit_log
    from reco.ops.feedback import existing_store
    from reco.ops.project import Project

    clerk, notes = None, list[str]()
    if policy != "uniform":
        from reco.serving.local import registered_clerk

        clerk, _ = registered_clerk(served_settings(), policy)
    if file is None:
        from reco.serving.hindsight import own_log

        settings = clerk.settings if clerk else served_settings()
        if (store := existing_store(Project(), settings)) is None:
            raise InputError("No server has logged lists here. Give a log's file.")
        log = own_log(store, settings, clerk, placement)
    else:
        columns = {"item": item, "position": position, "reward": reward, "propensity": propensity}
        log, has_users, notes = read_bandit_log(_source(file, reading, user=user, **columns))
        if clerk and not has_users:
            raise InputError("A version's lists depend on who asks, so the log needs --user.")
        if clerk:
            from reco.serving.hindsight import with_targets

            log = with_targets(log, clerk, placement)
            notes.append("This holds only if the version was trained before the log began.")
    result = estimate(log, f"version {clerk.version}" if clerk else policy)
    result.notes += notes
    _report(result, as_json)


def _source(file: str, reading: list[str] | None, **columns: str | None) -> "Source":
    from reco.data.reading.settings import Source

    named = {role: name for role, name in columns.items() if name is not None}
    return Source.of({**stated_settings(reading), "source": file, "columns": named}, "The log")


def _report(result: "AbResult", as_json: bool) -> None:
    """In a project, it goes to MLflow too."""
    from reco.ops.project import Project

    show_ab(result, as_json)
    if (project := Project()).has_registry:
        from reco.ops.journal import Journal

        Journal(project, read_settings().registered_name).log_ab(None, result)
