"""Blocks of work on threads that are kept."""

import threading
import time

import pytest

from reco.executor import in_parallel, map_blocks


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("RECO_THREADS", "2")


def test_jobs_within_jobs_do_not_wait_for_each_others_threads():
    both_busy = threading.Barrier(2, timeout=30)

    def starts():
        both_busy.wait()
        return map_blocks(lambda rows: rows.start, 6, 2)

    assert in_parallel(starts, starts) == [[0, 2, 4]] * 2


def test_a_failure_leaves_no_block_running_and_the_threads_usable():
    begun, ended, second_begun = [], [], threading.Event()

    def work(rows):
        if rows.start == 0:
            second_begun.wait(30)
            raise KeyError("the first")
        begun.append(rows.start)
        second_begun.set()
        time.sleep(0.05)
        ended.append(rows.start)

    with pytest.raises(KeyError, match="the first"):
        map_blocks(work, 1000, 1)
    assert sorted(ended) == sorted(begun)
    assert 0 < len(begun) < 999
    assert map_blocks(lambda rows: rows.stop, 3, 2) == [2, 3]
