"""The Prefect flows. Each stage takes a run's folder and gives it back, so they chain.

run = validate(settings)
simulate_ab(promote(register(evaluate(train(build_matrices(run))))))
"""

import reco.flows.environment  # noqa: F401  Prefect reads its settings as it is imported.

# isort: split
from reco.flows.batch import export
from reco.flows.data import build_matrices, validate
from reco.flows.experiments import check_live_test, simulate_ab
from reco.flows.models import evaluate, train
from reco.flows.monitoring import monitor
from reco.flows.releases import promote, register
from reco.flows.whole import pipeline

__all__ = [
    "build_matrices",
    "check_live_test",
    "evaluate",
    "export",
    "monitor",
    "pipeline",
    "promote",
    "register",
    "simulate_ab",
    "train",
    "validate",
]
