import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from commands import until_the_end
from postgres import Postgres, new_database
from reco.data.reading.location import Location
from reco.feedback.store import EventStore
from reco.startup import spare_the_collector
from support import EFFORT, free_port

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60 * EFFORT,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Tests must never reach a developer's own servers.
for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "RECO_DATABASE_URL", "RECO_API_KEY"):
    os.environ.pop(name, None)

# Workers inherit these. Idle threads would else spin on the core that the other worker needs.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")

REAL_DATA = Path(os.environ.get("RECO_TEST_DATA", Path(__file__).parents[2] / "shared/data"))

spare_the_collector()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        needs = {"real_data", "postgres"}.intersection(item.fixturenames)
        if needs or item.get_closest_marker("simulation"):
            item.add_marker(pytest.mark.slow)
    # The long ones start first, so that the workers end together.
    items.sort(key=lambda item: item.path.parent.name not in ("docs", "end_to_end", "flows"))


def pytest_unconfigure():
    until_the_end.close()


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip(f"No public data sets at {REAL_DATA}; set RECO_TEST_DATA")
    return REAL_DATA.resolve()


@pytest.fixture(scope="session")
def postgres():
    """The URL of a real server, with a password that is easy to look for."""
    with Postgres(free_port()) as server:
        yield server.url


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def store(request, tmp_path):
    """An empty event store, of each kind."""
    in_a_file = request.param == "sqlite"
    url = (
        str(tmp_path / "events.db")
        if in_a_file
        else new_database(request.getfixturevalue("postgres"))
    )
    opened = EventStore(Location(url))
    yield opened
    opened.engine.dispose()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty project folder as the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def webhook():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()
