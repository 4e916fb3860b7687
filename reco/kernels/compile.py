"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Lets sums vectorise. Full `fastmath` would also assume away NaN and infinity, which carry
# meaning here: "not rated" and "no opinion".
_RELAXED_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: F) -> F:
    """Compiles on first use, without the GIL, and keeps the machine code on disk."""
    return _compile(function)


def inner(function: F) -> F:
    """A kernel for hot loops. It cannot allocate, and so skips counting references to arrays."""
    return _compile(function, _nrt=False)


def inlined(function: F) -> F:
    """As `inner`, for a step so small that passing its arrays would cost more than the work."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: F, **options: object) -> F:
    options |= {"nogil": True, "fastmath": _RELAXED_MATH, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor HOME is writable.
        return cast(F, numba.njit(**options)(function))
