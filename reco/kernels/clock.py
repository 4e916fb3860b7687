"""A clock that stands still while kernels compile, which they do once on each machine."""

from time import perf_counter

from numba.core import event

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def working_seconds() -> float:
    """So that a first run does not spend its budget on compiling, nor take fits for slow."""
    return perf_counter() - (float(_compiling.duration) if _compiling.done else 0.0)
