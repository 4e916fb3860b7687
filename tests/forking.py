"""Runs `reco` commands, perhaps with a fault at a chosen point. Imports are most of a small
command's time, so each forks from one process that has done them: this file as a script.
"""

import gc
import json
import os
import pkgutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from tempfile import TemporaryFile
from types import SimpleNamespace


@contextmanager
def forking(env, prefix=()):
    """Gives `run(*arguments, cwd, after, fault)`. `fault` is code for when `after` has returned."""
    with subprocess.Popen(
        [*prefix, sys.executable, __file__],
        env=env | {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as parent:

        def run(*arguments, cwd, after=None, fault="os.kill(os.getpid(), 9)", env=None):
            order = [list(map(str, arguments)), str(cwd), env or {}, after, fault]
            print(json.dumps(order), file=parent.stdin, flush=True)
            done = SimpleNamespace(**json.loads(parent.stdout.readline()))
            assert "Traceback" not in done.stderr, done.stderr
            return done

        try:
            yield run
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


def fill(path):
    with suppress(OSError), Path(path).open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass


def _command(arguments, cwd, env, after, fault):
    Path(cwd).mkdir(exist_ok=True)
    os.chdir(cwd)
    os.environ.update(env)
    if after:
        home, name = after.rsplit(".", 1)
        function = getattr(owner := pkgutil.resolve_name(home), name)

        @wraps(function)
        def faulty(*args, **kwargs):
            setattr(owner, name, function)
            result = function(*args, **kwargs)
            exec(fault)
            return result

        setattr(owner, name, faulty)
    sys.argv[1:] = arguments
    reco.cli.main()


if __name__ == "__main__":
    import implicit.cpu.als  # noqa: F401
    import mlflow.store.model_registry.sqlalchemy_store
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
    import sklearn.feature_extraction.text  # noqa: F401
    import tea_tasting  # noqa: F401
    from numba.core.registry import cpu_target

    import reco.cli
    import reco.flows
    import reco.ops.checks
    import reco.ops.pyfunc
    import reco.serving.local
    from reco.core.model import model_kinds
    from reco.ops import lease

    model_kinds()
    cpu_target.target_context.refresh()  # The imports that numba leaves for a kernel's first call.
    gc.freeze()
    lease.STALE_SECONDS = 2
    for line in sys.stdin:
        out, err = TemporaryFile("w+"), TemporaryFile("w+")  # noqa: SIM115
        if not (child := os.fork()):
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
            _command(*json.loads(line))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0), err.seek(0)
        done = {"returncode": status, "stdout": out.read(), "stderr": err.read()}
        print(json.dumps(done), flush=True)
