"""The machine's limits: CPUs and memory."""

import os
import subprocess
import sys

import pytest

import reco
from reco import memory
from support import planted_events, planted_ratings


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="It needs Linux")
@pytest.mark.parametrize(("quota", "threads"), [("100000", 1), ("300000", 3), ("max", 64)])
def test_threads_follow_a_containers_quota_on_a_large_host(quota, threads):
    script = f"""
import builtins, io, os
os.cpu_count, os.sched_getaffinity = lambda: 64, lambda _: range(64)
real_open, exists, limit = open, os.path.exists, "/sys/fs/cgroup/cpu.max"
os.path.exists = lambda path: path == limit or exists(path)
builtins.open = lambda path, *a, **k: (
    io.StringIO("{quota} 100000") if path == limit else real_open(path, *a, **k)
)
from reco.executor import thread_count
print(thread_count())
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) == threads


def test_a_model_that_cannot_fit_in_the_container_is_refused_beforehand(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(f"{memory.psutil.Process().memory_info().rss // 4}\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    data = reco.load(planted_events(users=3000))
    with pytest.raises(reco.InputError, match=r"'ials' would need about 0.2 GiB"):
        reco.fit("ials", data, factors=4096)
    assert len(reco.fit("ials", data).recommend("u0")) == 10


@pytest.mark.parametrize(
    ("kind", "factors"), [("bayesian_mf", 100), ("svd", 4096), ("neural", 4096)]
)
def test_models_of_ratings_are_refused_beforehand_too(kind, factors, monkeypatch):
    monkeypatch.setattr("reco.core.fitter.spare_bytes", lambda: 0)
    data = reco.load(planted_ratings(users=3000))
    with pytest.raises(reco.InputError, match="would need about"):
        reco.fit(kind, data, factors=factors, iterations=1)
