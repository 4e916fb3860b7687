"""Prefect's settings. Without `PREFECT_API_URL`, it runs a temporary server kept in `.reco/`."""

import os
import sys

from reco.ops.parts import BATCHED_WRITES, behind_login, new_login
from reco.ops.project import Project

os.environ.update(
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
)
# With the default, a run whose server is away is silent for ten minutes before it fails.
os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "3")
os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "reco")
os.environ.setdefault("PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW", "ignore")

# A program that imported Prefect before us has chosen its own server.
if not os.environ.get("PREFECT_API_URL") and "prefect" not in sys.modules:
    os.environ.setdefault("PREFECT_HOME", str(Project().create() / "prefect"))
    os.environ.update(BATCHED_WRITES | behind_login(new_login()))
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "180")
