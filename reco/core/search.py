"""Where a setting's best value may lie, declared beside the setting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    """For `Annotated`. The range is searched on a log scale unless it reaches zero."""

    low: float
    high: float
    start: float | None = None
    """Where to begin, if not at the default."""
    of_period: bool = False
    """Whether these are shares of the days that the data covers."""

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)
