"""The time that is left."""

from collections.abc import Callable
from dataclasses import dataclass, field

from reco.kernels.clock import working_seconds


@dataclass(frozen=True)
class Budget:
    seconds: float
    progress: Callable[[float], None]
    """Is told the share that is spent, whenever someone looks."""
    start: float = field(default_factory=working_seconds)

    @property
    def left(self) -> float:
        spent = working_seconds() - self.start
        self.progress(min(spent / self.seconds, 1))
        return self.seconds - spent
