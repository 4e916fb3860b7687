"""How each server is started on this machine."""

from pathlib import Path
from secrets import token_hex

from reco.files import write_text
from reco.ops.project import Project
from reco.ops.stack import HOST, Part, free_port

TEMPORARY = "RECO_TEMPORARY_PREFECT"
"""Set while `PREFECT_API_URL` names a server that ends with this command."""

BATCHED_WRITES = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",  # A fraction makes it spin.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
}
"""Else a warm server records a stage's last task just as the next stage opens. SQLite refuses the
second writer, and the run sleeps for seconds. A single command's server seldom does so, and
would lose more by waiting for the last batch."""


def api_part(port: int, health: str = "/healthz") -> Part:
    return Part("API", ["reco", "serve", "--port", str(port)], port, health)


def mlflow_part(project: Project, port: int) -> Part:
    """It only shows the embedded store, which runs go on writing to directly."""
    options = ["--backend-store-uri", project.embedded_registry, "--no-serve-artifacts"]
    options += ["--default-artifact-root", project.artifacts.as_uri(), "--workers", "1"]
    module = ["mlflow", "server", "--host", HOST, "--port", str(port), *options]
    return Part("MLflow", module, port, "/health", {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})


def prefect_part(project: Project, port: int) -> Part:
    """Its login stays the same, so that a browser remembers it."""
    if not (login := prefect_login(project)).exists():
        write_text(login, new_login(), private=True)
    module = ["prefect", "server", "start", "--host", HOST, "--port", str(port)]
    env = _prefect_settings(project, port) | behind_login(login.read_text().strip())
    return Part("Prefect", module, port, "/api/health", env | BATCHED_WRITES)


def temporary_prefect_part(project: Project) -> Part:
    """As Prefect's own temporary server, but it starts without our importing Prefect first."""
    port = free_port()
    module = ["uvicorn", "--factory", "prefect.server.api.server:create_app"]
    module += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    env = _prefect_settings(project, port) | {
        **behind_login(new_login()),
        TEMPORARY: "1",
        "PREFECT__SERVER_EPHEMERAL": "1",  # No scheduler and no pages.
        "PREFECT__SERVER_FINAL": "1",
        # Only its pages list the kinds of block. The memo would make `reco up` skip them too.
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    }
    return Part("Temporary Prefect", module, port, "/api/health", env)


def prefect_login(project: Project) -> Path:
    return project.create() / "prefect-login"


def new_login() -> str:
    return f"reco:{token_hex(24)}"


def behind_login(login: str) -> dict[str, str]:
    """Whoever can call Prefect can have code run, and any user of the machine reaches loopback."""
    return {"PREFECT_SERVER_API_AUTH_STRING": login, "PREFECT_API_AUTH_STRING": login}


def _prefect_settings(project: Project, port: int) -> dict[str, str]:
    home = project.state / "prefect"
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default it copies its pages into its own package, which may not be writable.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "pages"),
        # By default any site's page may call it, and so start runs.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port},http://localhost:{port}",
    }
