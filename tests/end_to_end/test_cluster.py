"""A real Dask scheduler, with workers that are processes of their own under a memory limit."""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster, get_worker
from distributed.core import Status

import reco
from commands import document
from reco import cluster
from sites import eventually
from support import BIN, free_port, planted_events, planted_items

pytestmark = pytest.mark.slow

# A worker that has compiled the kernels itself holds 600 MiB, and pauses at 80% of this.
LIMIT = 1000 * 2**20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("dask"), free_port()
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    limits = ["--nworkers", "2", "--nthreads", "1", "--memory-limit", str(LIMIT)]
    commands = [
        ["scheduler", "--port", str(port), *quiet],
        ["worker", address := f"tcp://127.0.0.1:{port}", *limits, *quiet],
    ]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in commands:
            process = psutil.Popen([BIN / "dask", *command], cwd=folder, stdout=log, stderr=log)
            stack.callback(end, process)
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, 120)
        yield client
        cluster.connect(address).close()


def end(process):
    for one in (process, *process.children(recursive=True)):
        one.kill()
    process.wait()


@pytest.fixture
def both(client, monkeypatch):
    """A job's result here, and on the cluster, whose workers must have done some of it."""

    def done():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def both(job):
        here, before = job(), done()
        with monkeypatch.context() as patch:
            patch.setenv("RECO_DASK_SCHEDULER", client.scheduler.address)
            there = job()
        assert done() > before
        return here, there

    return both


@pytest.fixture(scope="module")
def data():
    events = planted_events(users=1500)
    events["item"] += (events.index // 600 % 5).astype(str)  # More than one block of items.
    return reco.load(events, planted_items())


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("item_knn", {}), ("ials", {}), ("weighted", {}), ("auto", {"trials": 6})],
)
def test_lists_and_metrics_equal_the_local_ones(both, data, kind, settings):
    def job():
        model = reco.fit(kind, (test := reco.split(data).test).past, **settings)
        return model.recommend(data.users.ids), dict(reco.evaluate(model, test.future))

    (lists, metrics), (their_lists, their_metrics) = both(job)
    pd.testing.assert_frame_equal(lists, their_lists)
    assert metrics["ndcg"] == their_metrics["ndcg"]


def test_killing_a_worker_in_mid_run_changes_nothing(both, client, data):
    pids, killed = set(client.run(os.getpid).values()), threading.Event()

    def is_at_work():
        return any(client.processing().values())

    def job():
        if "RECO_DASK_SCHEDULER" in os.environ:
            killer = threading.Thread(
                target=lambda: (
                    eventually(is_at_work, pause=0.3),
                    os.kill(min(pids), 9),
                    killed.set(),
                )
            )
            killer.start()
        model = reco.fit("ials", data, iterations=40)
        return killed.is_set(), model.recommend(data.users.ids)

    (_, here), (was_killed, there) = both(job)
    assert was_killed
    pd.testing.assert_frame_equal(here, there)


def test_partitions_larger_than_a_worker_give_the_same_data(both, tmp_path):
    rng, rows, size = np.random.default_rng(0), 40_000, 0
    for part in range(26):
        events = pd.DataFrame(
            {
                "user": rng.integers(5000, size=rows).astype(str),
                "item": rng.integers(part, 900, size=rows),
                "rating": rng.integers(1, 6, size=rows),
                "timestamp": 1_700_000_000 + rng.integers(10**7, size=rows),
                "device": rng.choice(["phone", "desk"], rows),
                "label": "plain" if part else [f"w{n}" for n in range(rows)],
                "payload": "{}" * 500,
            }
        )
        if part == 3:
            events.loc[5, "rating"], events.loc[6, "user"] = 99, None
        (folder := tmp_path / f"shop={'ab'[part % 2]}").mkdir(exist_ok=True)
        events.to_parquet(folder / f"{part}.parquet")
        size += events.memory_usage(deep=True).sum()
    assert size > LIMIT
    with pytest.warns(UserWarning, match="rating off the scale: 1"):
        here, there = both(lambda: reco.load(tmp_path))
    assert list(there.context) == ["device", "shop"]
    assert (here.fingerprint, here.findings) == (there.fingerprint, there.findings)
    pd.testing.assert_frame_equal(here.rejected, there.rejected, check_dtype=False)


def test_a_partition_that_is_unclear_on_its_own_is_read_with_the_others(both, tmp_path):
    for part, day in enumerate(["03/04/2024", "25/04/2024"]):
        events = pd.DataFrame({"user": ["a", "b"], "item": part, "date": day})
        events.to_parquet(tmp_path / f"{part}.parquet")
    here, there = both(lambda: reco.load(tmp_path))
    assert here.fingerprint == there.fingerprint
    assert set(there.to_frame()["timestamp"].dt.month) == {4}


def test_the_pipeline_and_the_export_run_on_it(both, data, tmp_path):
    data.to_frame().to_parquet(tmp_path / "events.parquet")

    def job():
        env = {"RECO_DASK_SCHEDULER": os.environ.get("RECO_DASK_SCHEDULER", "")}
        folder = Path(mkdtemp(dir=tmp_path))
        arguments = "run", "../events.parquet", "--models", "ials,als,item_knn"
        ran = document(*arguments, cwd=folder, env=env)
        document("recommend", "--all", "--out", "lists.csv", cwd=folder, env=env)
        assert not any(row["error"] for row in ran["leaderboard"]), ran["leaderboard"]
        return ran["decision"], pd.read_csv(folder / "lists.csv", dtype=str)

    (decision, lists), (their_decision, their_lists) = both(job)
    assert decision == their_decision
    pd.testing.assert_frame_equal(lists, their_lists)


def test_data_can_be_sent_while_another_thread_caches_its_matrices():
    data = reco.load(planted_events())

    class Meddler:
        def __reduce__(self):
            return int, (data.strengths_by_item.nnz,)

    vars(data)["meddler"] = Meddler()
    assert pickle.loads(cluster.pickled(data)).fingerprint == data.fingerprint


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("pause", "paused at its memory limit"), ("leave", "no worker"), ("time out", "too slow")],
)
def test_a_job_that_cannot_end_fails_with_the_cause(trouble, message, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_LOOKS", 0.2)
    monkeypatch.setattr(cluster, "_SECONDS_FOR_A_WORKER", 2)

    def work(part):
        time.sleep(0.5)  # So that the worker has been given its next part.
        if trouble == "time out":
            raise TimeoutError("The source is too slow.")
        if (worker := get_worker()).name == 0 and trouble == "pause":
            worker.loop.add_callback(setattr, worker, "status", Status.paused)
        elif trouble == "leave":
            worker.loop.add_callback(worker.close, executor_wait=False)
        time.sleep(0.2)

    quiet = {"dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **quiet) as local,
        Client(local, set_as_default=False) as client,
        pytest.raises(OSError, match=message),
    ):
        cluster.Cluster(client).map(work, [(part,) for part in range(4)], ())


def test_without_the_setting_dask_is_not_imported():
    script = "import reco.flows, sys; sys.exit(bool({'dask', 'distributed'} & set(sys.modules)))"
    env = os.environ | {"PREFECT_API_URL": "http://127.0.0.1:1/api"}  # It is never called.
    assert subprocess.call([sys.executable, "-c", script], env=env) == 0
