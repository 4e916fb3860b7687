"""What is settled before a live test starts, and never changes while it runs."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, PositiveInt

from reco.data.reading.settings import Section
from reco.errors import InputError
from reco.experiments.analysis import LIFT_WORTH_FINDING
from reco.placements.placement import Placement, placement_named

Metric: TypeAlias = Literal["clicks", "purchases", "high_ratings", "revenue"]

METRIC_NAMES: dict[Metric, str] = {
    "clicks": "click-through",
    "purchases": "purchases per user",
    "high_ratings": "highly rated items per user",
    "revenue": "revenue per user",
}


class Design(Section):
    metric: Metric = "clicks"
    """The metric that decides the test."""
    placement: str | None = None
    """The one placement whose lists take part. By default, all do."""
    days: Annotated[float, Field(gt=0, le=365)] = 14.0
    """For how many days the test runs. After them, everyone gets the champion again."""
    window_hours: Annotated[float, Field(gt=0, le=24 * 365)] = 24.0
    """For how many hours after a list its events count."""
    interleave: bool = False
    """Whether each list is drafted from two versions, instead of each user getting one version."""
    worth_finding: Annotated[float, Field(gt=0)] = LIFT_WORTH_FINDING
    """The lift for which the users that are needed are worked out."""
    users: PositiveInt = 10_000
    """About how many users will take part. The test is sharpest near this, and always valid."""

    def check(self, placements: Mapping[str, Placement]) -> None:
        placement = placement_named(self.placement or "default", placements)
        if self.interleave and placement.cap:
            raise InputError("Interleaved lists could break a `cap`. Test a placement without one.")


class Plan(Design):
    id: str
    """It also salts the assignment."""
    versions: tuple[str, ...]
    """The control first."""
    recipes: tuple[str, ...]
    shares: tuple[float, ...]
    started: datetime
    like_from: float | None = None
    automatic: bool = False
    """Whether the promotion policy started it, and so will act on it."""

    @property
    def deadline(self) -> datetime:
        return self.started + timedelta(days=self.days)

    @property
    def overdue(self) -> bool:
        return datetime.now(UTC) > self.deadline
