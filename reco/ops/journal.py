"""A model's experiment in MLflow. Runs are always named by id: no run is ever "active"."""

import json
import os
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from pydantic import BaseModel

from reco.data.reading.location import without_secrets
from reco.evaluation.leaderboard import MAIN_METRIC, K
from reco.experiments.analysis import AbResult
from reco.ops.client import connect, is_absent, is_taken
from reco.ops.jobs import current_job
from reco.ops.project import Project
from reco.report.monitoring import Monitoring
from reco.report.page import PastRun

M = TypeVar("M", bound=BaseModel)

JOB_TAG = "reco.flow_run"

_LONGEST_VALUE = 5000
_NOT_LANGUAGE_MODELS = {"mlflow.experimentKind": "custom_model_development"}
_TESTED = "metrics.test_users > 0"
_COMPARED = (MAIN_METRIC, f"recall_at_{K}", f"coverage_at_{K}", f"novelty_at_{K}")


class Journal:
    def __init__(self, project: Project, name: str) -> None:
        self._project, self._name, self._client = project, name, connect(project)

    def start(self, title: str, system_tags: dict[str, str] | None = None) -> str:
        tags = (system_tags or {}) | ({JOB_TAG: job} if (job := current_job.get()) else {})
        run = self._client.create_run(self._experiment(), run_name=title[:200], tags=tags)
        return str(run.info.run_id)

    def close(self, run_id: str, failed: bool = False) -> None:
        self._client.set_terminated(run_id, "FAILED" if failed else "FINISHED")

    def save_view(self) -> str:
        """Of the latest candidates, the best first, with the metrics that matter. Gives its path.

        By default MLflow opens on its view for language models, which hides them.
        """
        experiment = self._experiment()
        latest = self._client.search_runs([experiment], _TESTED, max_results=1)
        view = {
            "searchFilter": f"tags.`reco.run` = '{latest[0].info.run_name}'" if latest else "",
            "orderByKey": f"metrics.`{MAIN_METRIC}`",
            "orderByAsc": False,
            "selectedColumns": [f"metrics.`{name}`" for name in _COMPARED],
        }
        # An address cannot name columns, but it can name a saved view.
        self._client.set_experiment_tag(
            experiment, "mlflow.sharedViewState.latest", json.dumps(view)
        )
        query = "workflowType=machine_learning&viewStateShareKey=latest"
        return f"/#/experiments/{experiment}/runs?{query}"

    def link(self) -> str | None:
        server = self._client.tracking_uri
        served = server.startswith("http")
        return without_secrets(server).rstrip("/") + self.save_view() if served else None

    def past_runs(self, most: int) -> list[PastRun]:
        """Those that reached the gate, the oldest first."""
        return [
            PastRun(
                time=datetime.fromtimestamp(run.info.start_time / 1000, UTC),
                outcome=run.data.tags.get("reco.outcome", ""),
                quality={
                    role: run.data.metrics[key]
                    for role in ("challenger", "champion", "popular")
                    if (key := f"test_{role}_{MAIN_METRIC}") in run.data.metrics
                },
            )
            for run in reversed(
                self._client.search_runs([self._experiment()], _TESTED, max_results=most)
            )
        ]

    def log_ab(self, run_id: str | None, result: AbResult) -> None:
        """Onto a pipeline's run, or without one as a run of its own."""
        if run_id is None:
            run_id = self.start(f"{result.method}: {result.treatment} against {result.control}")
            self.close(run_id)
        metrics = {
            "ab_control": result.arms[result.control].value,
            "ab_treatment": result.arms[result.treatment].value,
            "ab_lift": result.lift,
            "ab_lift_low": result.interval[0],
            "ab_lift_high": result.interval[1],
            "ab_p_value": result.p_value,
            "ab_srm_p_value": result.srm_p_value,
        }
        about = result.model_dump(include={"method", "metric", "control", "treatment", "verdict"})
        self._log(run_id, metrics, {}, {f"ab_{key}": value for key, value in about.items()})
        self.attach(run_id, "ab.json", result)

    def log_monitoring(self, found: Monitoring) -> None:
        run_id = self.start(f"monitor: {len(found.breaches) or 'no'} breaches")
        metrics = {re.sub(r"\W+", "_", signal.name): signal.value for signal in found.signals}
        self._log(run_id, metrics, {}, {"champion": found.champion, "breaches": found.breaches})
        self.attach(run_id, "monitor.json", found)
        self.close(run_id)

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
        name = self._name
        if self._client.get_experiment_by_name(name) is None:
            # A server knows where artifacts go. SQLite would put them in the working folder.
            served = os.environ.get("MLFLOW_TRACKING_URI", "").startswith(("http", "databricks"))
            artifacts = None if served else self._project.artifacts.as_uri()
            try:
                self._client.create_experiment(name, artifacts, _NOT_LANGUAGE_MODELS)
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
