"""The time that is left."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter


@dataclass(frozen=True)
class Budget:
    seconds: float
    progress: Callable[[float], None]
    """Is told the share that is spent, whenever someone looks."""
    start: float = field(default_factory=perf_counter)

    @property
    def left(self) -> float:
        spent = perf_counter() - self.start
        self.progress(min(spent / self.seconds, 1))
        return self.seconds - spent
