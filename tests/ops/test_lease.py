import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reco.ops import lease
from reco.ops.client import connect
from reco.ops.project import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return connect(Project(tmp_path_factory.mktemp("project")))


def test_holders_take_turns(client):
    count = [0]

    def add_slowly(_):
        with lease.lease(client, "turns"):
            before = count[0]
            time.sleep(0.02)
            count[0] = before + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_slowly, range(12)))
    assert count == [12]
    assert not client.search_registered_models("name LIKE 'turns%'")


def test_a_dead_holders_lock_is_taken_over(client, monkeypatch):
    monkeypatch.setattr(lease, "STALE_SECONDS", 0.3)
    client.create_registered_model("dead (lock)", tags={"holder": "gone"})
    with lease.lease(client, "dead"):
        assert client.get_registered_model("dead (lock)").tags["holder"] != "gone"
