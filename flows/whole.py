"""The pipeline: every stage in turn."""

from pathlib import Path

from reco.errors import InputError
from reco.evaluation.beyond import stability
from reco.evaluation.estimates import Estimate
from reco.evaluation.evaluate import evaluate_model
from reco.evaluation.evidence import MOST_TESTED
from reco.evaluation.gate import Decision
from reco.evaluation.leaderboard import K
from reco.files import write_text
from reco.flows.data import build_matrices, validate
from reco.flows.experiments import follow_policy, simulate_ab
from reco.flows.models import evaluate, train
from reco.flows.orchestration import publish, stage, step
from reco.flows.releases import OVERTAKEN, promote, register
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.reporting import report_page
from reco.ops.run import Run
from reco.ops.settings import Settings
from reco.ops.tracking import Tracker
from reco.ops.validation import ACCEPTED
from reco.placements.placement import Placement
from reco.recommender.recommender import Recommender
from reco.report.data_views import checks_view
from reco.report.page import charts
from reco.report.summary import PlacementResult, Summary
from reco.report.views import decision_view, leaderboard_view

_LAST_RUN = "last_run"
_OF_PLACEMENTS = ("ndcg", "coverage", "diversity")
_UNCHANGED = Decision(
    outcome="unchanged",
    reason="The data and settings are those of the last run, whose results are shown. "
    "--force runs it again.",
)


@stage
def pipeline(
    settings: Settings | None = None, force: bool = False, accept_changes: bool = False
) -> Path:
    """From events to a champion. Gives the run's folder, which holds `summary.json`.

    With the last run's data and settings it does nothing, unless forced.
    """
    settings = settings or Settings.read()
    Registry(Project(), settings.registered_name).recover()
    live = settings.promotion.policy == "live"
    if live:  # First, so that a recipe that has won is the one that is refreshed.
        follow_policy(settings)
    run = validate(settings, accept_changes)
    if force or not repeat_last_run(run):
        simulate_ab(promote(register(evaluate(train(build_matrices(run))))))
        summarise(run)
        if live and Run(run).decision.awaiting:
            follow_policy(settings)
    return run


@step("compare with the last run")
def repeat_last_run(folder: Path) -> bool:
    run = Run(folder)
    registry, tracker = run.registry, Tracker(run)
    signature, _, last_id = (registry.note(_LAST_RUN) or "").partition(" ")
    champion = registry.alias("champion")
    same = champion and signature == run.signature
    last = tracker.attached(last_id, "summary.json", Summary) if same else None
    if last is None:
        return False
    run_id = tracker.open()
    tracker.log_decision(run_id, _UNCHANGED)
    news = {"data": run.validation, "decision": _UNCHANGED, "champion": champion, "run_id": run_id}
    _publish(run, last.model_copy(update=news | {"stability": None}))
    tracker.close(run_id)
    registry.set_note(ACCEPTED, run_id)
    return True


@step("write the report")
def summarise(folder: Path) -> None:
    run = Run(folder)
    settings, run_id = run.settings, run.registration.run_id
    registry = run.registry
    summary = Summary(
        name=settings.registered_name,
        synthetic=settings.synthetic,
        data=run.validation,
        split=run.split_profile,
        leaderboard=run.leaderboard,
        evidence=run.evidence,
        decision=run.decision,
        champion=registry.alias("champion"),
        stability=_stability(run, registry),
        ab=run.ab,
        placements=_placements(run),
        run_id=run_id,
    )
    _publish(run, summary)
    run.finish()
    if summary.decision != OVERTAKEN:
        registry.set_note(_LAST_RUN, f"{run.signature} {run_id}")


def _stability(run: Run, registry: Registry) -> Estimate | None:
    former, model = run.standing.champion, run.decision.model
    if former is None or model is None:
        return None
    numbers = former, run.registration.versions[model.recipe]
    try:
        before, now = (registry.load(registry.version(number)) for number in numbers)
    except InputError:  # The former one's files are lost.
        return None
    return stability(before, now)


def _placements(run: Run) -> dict[str, PlacementResult]:
    recipe, settings = run.decision.model or run.standing.model, run.settings
    if recipe is None or not (settings.placements or settings.serving.require):
        return {}
    names, past = dict.fromkeys(["default", *settings.placements]), run.split.test.past
    try:
        model = Recommender.fit(recipe, past, run.fitter).with_sources(past, run.fitter)
    except InputError as error:
        return dict.fromkeys(names, PlacementResult(error=str(error)))
    future = run.split.test.of_at_most(MOST_TESTED).future

    def result(placement: Placement) -> PlacementResult:
        try:
            found = evaluate_model(model, future, K, placement=placement)
        except InputError as error:
            return PlacementResult(error=str(error))
        return PlacementResult(metrics={key: found[key] for key in _OF_PLACEMENTS})

    return {name: result(settings.all_placements[name]) for name in names}


def _publish(run: Run, summary: Summary) -> None:
    registry = run.registry
    report, page = run.folder / "report.html", report_page(summary, registry, run.settings)
    write_text(report, page)
    tracker = Tracker(run)
    links = {"report": str(report), "comparison": tracker.link()}
    run.summary = summary = summary.model_copy(update=links)
    tracker.attach(summary.run_id, "report.html", page)
    tracker.attach(summary.run_id, "summary.json", summary)
    for name, chart in charts(summary).items():
        tracker.attach(summary.run_id, f"plots/{name}.svg", chart)
    publish("validation", "The data, and its checks", checks_view(summary.data))
    publish("leaderboard", "The candidates, the best first", leaderboard_view(summary.leaderboard))
    publish("decision", summary.decision.outcome.capitalize(), decision_view(summary))
