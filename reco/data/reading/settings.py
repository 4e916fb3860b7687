"""What a user can say about their data."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

Role: TypeAlias = Literal["user", "item", "timestamp", "rating", "weight"]


class Section(BaseModel):
    """Settings that cannot change, and that refuse keys they do not know."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class DataSettings(Section):
    events: str | None = None
    """The file of events."""
    items: str | None = None
    """The file that describes the items."""
    columns: dict[str, str | int] = {}
    """Role to column name or 1-based position, where the names do not tell. "" drops a role."""
    like_from: float | None = None
    """The lowest rating that is a like. By default, 60% of the way up the scale."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only when no date tells."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when no number tells."""
