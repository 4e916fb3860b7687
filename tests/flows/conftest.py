"""The flows run in this process, against Prefect's real temporary server and MLflow on SQLite."""

import os
import re
from pathlib import Path

import pytest

from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.run import Run
from reco.ops.settings import Settings
from support import planted_events, planted_items

EVENTS = planted_events().sort_values("timestamp")


@pytest.fixture(scope="session")
def project_folder(tmp_path_factory):
    """One for all tests, each of which registers under a name of its own."""
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def flows(project_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project_folder)
        patch.setenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        import reco.flows

        assert Path(os.environ["PREFECT_HOME"]).parent == Project().state
        planted_items().to_csv("items.csv", index=False)
        yield reco.flows


class Shop:
    def __init__(self, flows, name):
        self.flows, self.name = flows, name
        self.registry = Registry(Project(), name)

    def settings(self, models, events=EVENTS, items="items.csv", **others):
        events.to_csv("events.csv", index=False)
        data = {"events": "events.csv", "items": items}
        return Settings(name=self.name, budget=5, models=models, data=data, **others)

    def run(self, *models, force=False, accept=False, **options):
        settings = self.settings(models or None, **options)
        return Run(self.flows.pipeline(settings, force, accept)).summary

    def outcome(self, *models, **options):
        summary = self.run(*models, **options)
        return summary.decision.outcome, self.registry.version("champion").model.kind

    def aliases(self):
        return tuple(self.registry.aliases().values())

    def mlflow_runs(self):
        experiment = self.registry.client.get_experiment_by_name(self.name)
        return self.registry.client.search_runs([experiment.experiment_id])


@pytest.fixture
def shop(flows, request):
    return Shop(flows, re.sub(r"\W", "_", f"{request.node.name[5:50]}{request.node.name[-12:]}"))
