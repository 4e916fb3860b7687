"""The stages that touch the registry: register, and promote."""

from pathlib import Path

from reco.core.model import Model
from reco.evaluation.gate import Decision, decide, objection
from reco.flows.orchestration import log, stage, step
from reco.ops.feedback import existing_store, retire_changes
from reco.ops.promotion import carry_out
from reco.ops.release import release
from reco.ops.run import Registration, Run
from reco.ops.tracking import Tracker
from reco.ops.validation import ACCEPTED

_NEEDS = {"manual": "approval, by `reco promote`", "live": "to win a live test"}
OVERTAKEN = Decision(
    outcome="kept", reason="The champion changed while this run was under way. Run again."
)


@stage
def register(run: Path) -> Path:
    """Logs the run to MLflow, and registers the challenger and what the gate would serve."""
    state = Run(run)
    log_candidates(run)
    challenger = state.evidence.challenger
    if challenger and not objection(challenger, state.standing, state.fingerprint):
        register_model(run, challenger.model)
    # A fault found on the whole data changes the decision, and so what must be registered.
    tried = set()
    while (model := _decision(state).model) and model.recipe not in tried:
        tried.add(model.recipe)
        if model.recipe not in state.registration.versions:
            register_model(run, model)
    state.free_memory()
    return run


@stage
def promote(run: Path) -> Path:
    """Puts the evidence to the gate, and moves the aliases as it decides."""
    if not Run.decision.is_in(Run(run)):  # A second call would find the champion changed.
        apply_gate(run)
    return run


@step("log the candidates")
def log_candidates(folder: Path) -> None:
    log.info("Logging to MLflow")
    run = Run(folder)
    leaderboard, tracker = run.leaderboard, Tracker(run)
    run.registration = Registration(run_id=(run_id := tracker.open()), versions={})
    for candidate in leaderboard:
        tracker.log_candidate(run_id, candidate)
    tracker.close(run_id)


@step("register {model.kind}")
def register_model(folder: Path, model: Model) -> None:
    log.info("Refitting %s on all the data, and registering it", model.kind)
    run = Run(folder)
    evidence, registration = run.evidence, run.registration
    registry = run.registry
    version, faults = release(run, registry, evidence.trial_of(model), registration.run_id)
    if version is None:
        run.evidence = evidence.with_faults(model, faults)
    else:
        registration.versions[model.recipe] = version
        run.registration = registration


@step("apply the gate")
def apply_gate(folder: Path) -> None:
    run = Run(folder)
    evidence, registration, decision = run.evidence, run.registration, _decision(run)
    winner = registration.versions[decision.model.recipe] if decision.model else None
    challenger, runner_up = evidence.challenger, None
    if challenger and not objection(challenger, run.standing, run.fingerprint):
        runner_up = registration.versions.get(challenger.model.recipe)
    registry = run.registry
    if not carry_out(registry, decision, run.standing, winner, runner_up):
        decision = OVERTAKEN
    else:
        registry.set_note(ACCEPTED, registration.run_id)
        if winner and (store := existing_store(run.project, run.settings)):
            retire_changes(store, run.exported, run.started)
    run.decision = decision
    Tracker(run).log_decision(registration.run_id, decision, evidence)


def _decision(run: Run) -> Decision:
    needs = _NEEDS.get(run.settings.promotion.policy)
    return decide(run.evidence, run.standing, run.fingerprint, needs)
