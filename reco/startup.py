"""What shortens the start and the end of a process of our own."""

import atexit
import gc


def spare_the_collector() -> None:
    """Imports make a million objects that never die. Searching them for cycles takes seconds."""
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
