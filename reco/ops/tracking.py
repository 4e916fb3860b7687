"""What a pipeline's run tells MLflow."""

import json
import time
from collections.abc import Mapping
from math import isfinite

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric
from mlflow.exceptions import MlflowException

from reco.evaluation.evidence import Evidence
from reco.evaluation.gate import Decision
from reco.evaluation.leaderboard import MAIN_METRIC, Candidate
from reco.ops.journal import Journal
from reco.ops.run import Run
from reco.report.summary import flat_metrics
from reco.tuning.auto import Tuning


class Tracker(Journal):
    def __init__(self, run: Run) -> None:
        super().__init__(run.project, run.settings.registered_name)
        self._run, self._title = run, f"run {run.began:%Y-%m-%d %H:%M:%S}"

    def open(self) -> str:
        """Starts the pipeline's run, with its settings, its data and the data's checks."""
        settings, validation = self._run.settings, self._run.validation
        profile = validation.profile
        run_id = self._create(self._title, {"synthetic": settings.synthetic})
        counts = profile.model_dump(include={"events", "users", "items", "likes", "rejected"})
        self._log(run_id, counts, {"source": validation.source, "data": profile.fingerprint})
        self.attach(run_id, "settings.json", settings)
        self.attach(run_id, "validation.json", validation)
        self.attach(run_id, "snapshot.json", self._run.snapshot)
        return run_id

    def log_candidate(self, parent_id: str, candidate: Candidate) -> None:
        run_id = self._create(
            candidate.name, {"run": self._title}, {"mlflow.parentRunId": parent_id}
        )
        settings = candidate.model.model_dump(mode="json") | {
            "split": self._run.split_profile.method
        }
        tags = {"error": candidate.error} if candidate.error else {}
        self._log(run_id, flat_metrics(candidate), settings, tags)
        if candidate.tuned:
            self._log_trials(run_id, self._run.tuning)
        self.close(run_id, failed=candidate.error is not None)

    def _log_trials(self, run_id: str, tuning: Tuning) -> None:
        """A curve per kind of model, and one file. A run each would bury the leaderboard."""
        now = int(time.time() * 1000)
        trials = [(n, trial) for n, trial in enumerate(tuning.attempts) if isfinite(trial.quality)]
        curves = [
            Metric(f"trials/{trial.model.kind}", trial.quality, now, n) for n, trial in trials
        ]
        self._client.log_batch(run_id, curves)
        self.attach(run_id, "trials.json", tuning)

    def log_decision(
        self, run_id: str, decision: Decision, evidence: Evidence | None = None
    ) -> None:
        metrics: dict[str, float] = {}
        if evidence is not None:
            gain = evidence.gain
            metrics = {
                "test_gain": gain.value,
                "test_gain_low": gain.low,
                "test_gain_high": gain.high,
            }
            for role in ("challenger", "champion", "popular"):
                if trial := getattr(evidence, role):
                    metrics[f"test_{role}_{MAIN_METRIC}"] = trial.ndcg.value
            metrics["test_users"] = evidence.users
            self.attach(run_id, "evidence.json", evidence)
        self._client.set_tag(
            run_id, "mlflow.note.content", f"{decision.outcome.capitalize()}. {decision.reason}"
        )
        self._log(run_id, metrics, {}, {"outcome": decision.outcome, "reason": decision.reason})

    def _create(
        self, name: str, tags: Mapping[str, object], system: dict[str, str] | None = None
    ) -> str:
        run_id = self.start(name, system)
        validation = self._run.validation
        data = Dataset(
            name=validation.source[:200],
            digest=validation.profile.fingerprint,
            source_type="local",
            source=json.dumps({"uri": str(self._run.settings.data.sources[0].origin)}),
            profile=validation.profile.model_dump_json(),
        )
        inputs = [DatasetInput(data, [InputTag("mlflow.data.context", "events")])]
        try:
            self._client.log_inputs(run_id, inputs)
        except MlflowException:  # Two runs may both have found the data set new.
            self._client.log_inputs(run_id, inputs)
        self._log(run_id, {}, {}, tags)
        return run_id
