"""The middle stages: train, and evaluate."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from reco.evaluation.evidence import gather_evidence
from reco.evaluation.leaderboard import Candidate, best, candidates, ranked
from reco.executor import side_by_side
from reco.flows.orchestration import log, stage, step
from reco.ops.promotion import standing
from reco.ops.run import Run
from reco.ops.transient import is_of_the_surroundings
from reco.tuning import Auto
from reco.tuning.progress import progress_bar


@stage
def train(run: Path) -> Path:
    """Fits each candidate on the training part. One that fails does not stop the others."""
    state = Run(run)
    log.info("Training on %s events", f"{state.split_profile.train:,}")
    entries = candidates(state.settings.candidates(state.dataset))
    state.trained = _each(train_candidate, run, entries)
    return run


@stage
def evaluate(run: Path) -> Path:
    """Ranks the candidates on validation. Only the best, and the champion, see the test part."""
    state = Run(run)
    log.info("Evaluating")
    state.leaderboard = ranked(_each(evaluate_candidate, run, state.trained))
    state.free_memory()
    test_challenger(run)
    state.free_memory()
    return run


@step("train {candidate.name}")
def train_candidate(folder: Path, candidate: Candidate) -> Candidate:
    run = Run(folder)
    if isinstance(candidate.model, Auto):
        candidate = _tuned(run, candidate, candidate.model)
    trained = candidate.trained(run.split.validation, run.fitter)
    log.info("  %s: %.1f s", candidate.name, trained.fit_seconds)
    return trained


@step("evaluate {candidate.name}")
def evaluate_candidate(folder: Path, candidate: Candidate) -> Candidate:
    run = Run(folder)
    return candidate.evaluated(run.split.validation, run.fitter)


@step("test the challenger")
def test_challenger(folder: Path) -> None:
    run = Run(folder)
    registry = run.registry
    now = standing(registry)
    if now.fingerprint == run.fingerprint and not registry.opens(registry.version("champion")):
        now.fingerprint = None  # Its files are lost, so the same data is worth a refit.
    run.standing = now
    challenger = best(run.leaderboard, now.holds)
    if challenger:
        log.info("Testing %s", challenger.name)
    model = challenger.model if challenger else None
    run.evidence = gather_evidence(model, now.model, run.split.test, run.fitter)


def _tuned(run: Run, candidate: Candidate, auto: Auto) -> Candidate:
    """On the validation part, starting from the champion's recipe."""
    if (tuning := run.unfinished_tuning(auto)) is None:
        seconds = auto.seconds(run.split.test.past)
        log.info("  Tuning for %s", f"{auto.trials} trials" if auto.trials else f"{seconds:.0f} s")
        former = standing(run.registry).model
        with progress_bar("  Tuning") as progress:
            # It is fitted again to meet the test part, and once more to be served.
            tuning = auto.tune(
                run.split.test.past,
                run.fitter.scratch(),
                method=run.split_profile.method,
                former=former,
                refits=2,
                progress=progress,
            )
    run.keep_tuning(auto, tuning)
    return candidate.model_copy(update={"model": tuning.model, "tuned": True})


def _each(
    work: Callable[[Path, Candidate], Candidate], run: Path, entries: list[Candidate]
) -> list[Candidate]:
    return side_by_side([partial(_attempt, work, run, entry) for entry in entries])


def _attempt(
    work: Callable[[Path, Candidate], Candidate], run: Path, entry: Candidate
) -> Candidate:
    if entry.error:
        return entry
    try:
        return work(run, entry)
    except Exception as error:
        if is_of_the_surroundings(error):
            raise
        log.warning("  %s failed: %s", entry.name, error)
        return entry.failed(error)
