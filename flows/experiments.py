"""Experiments: the replay that ends a run, and the promotion policy's live tests."""

from pathlib import Path

from rich.console import Group

from reco.evaluation.leaderboard import K
from reco.experiments.replay import replay_test
from reco.flows.orchestration import log, publish, stage, step
from reco.ops.arms import choose_arms
from reco.ops.live_tests import LiveTests
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.run import Run
from reco.ops.settings import Settings
from reco.ops.tracking import Tracker
from reco.report.ab_views import ab_view
from reco.report.text import text


@stage
def simulate_ab(run: Path, control: str | None = None, treatment: str | None = None) -> Path:
    """Replays held-out events. An arm is a model's name, an alias or a version."""
    replay_events(run, control, treatment)
    return run


@step("replay the held-out events")
def replay_events(folder: Path, control: str | None, treatment: str | None) -> None:
    log.info("Replaying the held-out events")
    run = Run(folder)
    # Only a run's own first test belongs on its MLflow run; later ones must not overwrite it.
    own = Run.registration.is_in(run) and not Run.ab.is_in(run)
    run.ab = result = replay_test(*choose_arms(run, control, treatment), K)
    Tracker(run).log_ab(run.registration.run_id if own else None, result)
    publish("replay", "A simulated A/B test", ab_view(result))


@stage
def check_live_test(settings: Settings | None = None) -> str:
    """Promotes on a win, stops on harm or at the deadline, or starts a test that is due."""
    return follow_policy(settings or Settings.read())


@step("follow the promotion policy")
def follow_policy(settings: Settings) -> str:
    registry = Registry(Project(), settings.registered_name)
    news, result = LiveTests(registry, settings).follow_policy()
    log.info(news)
    if result:
        publish("live-test", "The live test so far", Group(text(news), ab_view(result)))
    return news
