"""What reading made of the sources, for people to check."""

from pydantic import BaseModel

OFF_THE_SCALE = "rating off the scale"
WEIGHTLESS = "event type of weight 0"
"""The one reason for a rejection that is no fault of the row."""


class SourceFindings(BaseModel):
    name: str
    roles: dict[str, str]
    """Role to the name of its column."""
    context: list[str] = []
    time_unit: str | None = None
    """If its timestamps are numbers."""


class EventType(BaseModel):
    rows: int
    weight: float
    known: bool
    """Whether its name is a usual one, or its weight was set."""


class Findings(BaseModel):
    sources: list[SourceFindings] = []
    event_types: dict[str, EventType] = {}
    notes: list[str] = []
    """What was passed over, such as rows of an item table."""
