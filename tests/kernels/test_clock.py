import time

import numba
from numba.core.compiler_lock import global_compiler_lock

from reco.kernels import clock


def test_the_clock_leaves_out_compiling():
    def left_out():
        return time.perf_counter() - clock.working_seconds()

    numba.njit(lambda: 1)()
    before = left_out()
    with global_compiler_lock:
        time.sleep(0.2)
    assert before > 0
    assert left_out() - before > 0.15
