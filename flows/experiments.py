"""The last stage: a simulated A/B test."""

from pathlib import Path

from reco.evaluation.leaderboard import K
from reco.experiments.replay import replay_test
from reco.flows.orchestration import log, stage, step
from reco.ops.arms import choose_arms
from reco.ops.run import Run
from reco.ops.tracking import Tracker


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
