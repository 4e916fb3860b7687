"""What a run tells MLflow. Runs are always named by id: no run is ever "active"."""

import json
import os
import time
from collections.abc import Mapping
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from pydantic import BaseModel

from reco.evaluation.evidence import Evidence
from reco.evaluation.gate import Decision
from reco.evaluation.leaderboard import MAIN_METRIC, Candidate
from reco.experiments.analysis import AbResult
from reco.ops.client import connect, is_absent, is_taken
from reco.ops.run import Run
from reco.report.summary import flat_metrics
from reco.tuning.auto import Tuning

M = TypeVar("M", bound=BaseModel)

_LONGEST_VALUE = 5000


class Tracker:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._client = connect(run.project)

    def open(self) -> str:
        """Starts the pipeline's run, with its settings, its data and the data's checks."""
        settings, validation = self._run.settings, self._run.validation
        profile = validation.profile
        run_id = self._create(
            f"run {self._run.folder.name[:15]}", {"synthetic": settings.synthetic}
        )
        counts = profile.model_dump(include={"events", "users", "items", "likes", "rejected"})
        self._log(run_id, counts, {"source": validation.source, "data": profile.fingerprint})
        self.attach(run_id, "settings.json", settings)
        self.attach(run_id, "validation.json", validation)
        self.attach(run_id, "snapshot.json", self._run.snapshot)
        return run_id

    def close(self, run_id: str, failed: bool = False) -> None:
        self._client.set_terminated(run_id, "FAILED" if failed else "FINISHED")

    def log_candidate(self, parent_id: str, candidate: Candidate) -> None:
        run_id = self._create(candidate.name, {}, {"mlflow.parentRunId": parent_id})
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
        self._log(run_id, metrics, {}, {"outcome": decision.outcome, "reason": decision.reason})

    def log_ab(self, run_id: str | None, result: AbResult) -> None:
        """Onto the pipeline's run, or without one as a run of its own."""
        if run_id is None:
            run_id = self._create(
                f"{result.method}: {result.treatment} against {result.control}", {}
            )
            self.close(run_id)
        metrics = {
            "ab_control_ctr": result.arms[result.control].value,
            "ab_treatment_ctr": result.arms[result.treatment].value,
            "ab_lift": result.lift,
            "ab_lift_low": result.interval[0],
            "ab_lift_high": result.interval[1],
            "ab_p_value": result.p_value,
            "ab_srm_p_value": result.srm_p_value,
        }
        about = result.model_dump(include={"method", "control", "treatment", "verdict"})
        self._log(run_id, metrics, {}, {f"ab_{key}": value for key, value in about.items()})
        self.attach(run_id, "ab.json", result)

    def attach(self, run_id: str, name: str, content: BaseModel | str) -> None:
        text = content if isinstance(content, str) else content.model_dump_json(indent=1)
        self._client.log_text(run_id, text, name)

    def attached(self, run_id: str, name: str, kind: type[M]) -> M | None:
        """What was attached to an earlier run, unless someone has removed it."""
        try:
            if name not in (file.path for file in self._client.list_artifacts(run_id)):
                return None
        except MlflowException as error:
            if not is_absent(error):
                raise
            return None
        with TemporaryDirectory() as scratch:
            path = self._client.download_artifacts(run_id, name, scratch)
            return kind.model_validate_json(Path(path).read_bytes())

    def _create(
        self, name: str, tags: Mapping[str, object], system: dict[str, str] | None = None
    ) -> str:
        run_id: str = self._client.create_run(
            self._experiment(), run_name=name, tags=system
        ).info.run_id
        validation = self._run.validation
        data = Dataset(
            name=validation.source[:200],
            digest=validation.profile.fingerprint,
            source_type="local",
            source=json.dumps({"uri": str(self._run.settings.data.sources[0].origin)}),
            profile=validation.profile.model_dump_json(),
        )
        self._client.log_inputs(
            run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "events")])]
        )
        self._log(run_id, {}, {}, tags)
        return run_id

    def _log(
        self,
        run_id: str,
        metrics: Mapping[str, float],
        params: Mapping[str, object],
        tags: Mapping[str, object] | None = None,
    ) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(
            run_id,
            [Metric(key, value, now, 0) for key, value in metrics.items() if isfinite(value)],
            [Param(key, _text(value)) for key, value in params.items()],
            [RunTag(f"reco.{key}", _text(value)) for key, value in (tags or {}).items()],
        )

    def _experiment(self) -> str:
        name = self._run.settings.registered_name
        if self._client.get_experiment_by_name(name) is None:
            # A server knows where artifacts go. SQLite would put them in the working folder.
            served = os.environ.get("MLFLOW_TRACKING_URI", "").startswith(("http", "databricks"))
            artifacts = None if served else self._run.project.artifacts.as_uri()
            try:
                self._client.create_experiment(name, artifacts)
            except MlflowException as error:
                if not is_taken(error):
                    raise
        experiment = self._client.get_experiment_by_name(name)
        assert experiment is not None
        if experiment.lifecycle_stage == "deleted":
            self._client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)


def _text(value: object) -> str:
    return (value if isinstance(value, str) else json.dumps(value))[:_LONGEST_VALUE]
