"""Refitting a recipe on all of a run's data, and registering it if it is sound."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reco.evaluation.evidence import Trial
from reco.evaluation.health import reload_faults, scoring_faults
from reco.ops.feedback import existing_store
from reco.ops.journal import Journal
from reco.ops.registry import Registry
from reco.ops.run import Run
from reco.ops.transient import is_of_the_surroundings
from reco.ops.version import SAVED_FOLDER
from reco.recommender.recommender import Recommender


def release(
    run: Run, registry: Registry, trial: Trial, run_id: str
) -> tuple[str | None, list[str]]:
    """The version that holds this recipe on this data, or else the faults that kept it out."""
    for version in registry.versions_fitted_on(run.fingerprint):
        if version.model.recipe == trial.model.recipe and registry.opens(version):
            return version.number, []
    with TemporaryDirectory(dir=run.project.state) as scratch:
        saved = Path(scratch, SAVED_FOLDER)
        try:
            model = Recommender.fit(trial.model, run.dataset, run.fitter)
            model = model.with_sources(run.dataset, run.fitter)
            faults = scoring_faults(model)
        except Exception as error:
            if is_of_the_surroundings(error):
                raise
            return None, [f"it failed on the whole data ({error})"]
        model.save(saved)
        if faults := faults or reload_faults(model, saved):
            return None, faults
        tags = {"spread": str(trial.spread)}
        if existing_store(run.project, run.settings):
            tags["read_at"] = str(run.started)
        if any(entry.tuned and entry.model == trial.model for entry in run.leaderboard):
            tags["tuned"] = "true"
        return registry.register(saved, model, run_id, tags), []


def register_as_it_is(registry: Registry, model: Recommender) -> str:
    """A model that was fitted outside any run, and that no gate has seen. Gives its version."""
    journal = Journal(registry.project, registry.name)
    run_id = journal.start(model.model.kind)
    with TemporaryDirectory(dir=registry.project.state) as scratch:
        model.save(saved := Path(scratch, SAVED_FOLDER))
        version = registry.register(saved, model, run_id, {"spread": "nan"})
    journal.close(run_id)
    return version
