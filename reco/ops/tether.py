"""`python -m reco.ops.tether MODULE ...` runs a module until its parent is gone.

The parent holds the other end of stdin, which the system closes even after SIGKILL.
"""

import os
import runpy
import signal
import sys
import threading
import time

from reco.startup import spare_the_collector

SECONDS_TO_STOP = 30


def _end_with_the_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_STOP)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    spare_the_collector()
    threading.Thread(target=_end_with_the_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
