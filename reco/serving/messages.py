"""What requests and answers hold, and their limits."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
)

from reco.data.vocabulary import id_text

LARGEST_BODY = 2**20
LONGEST_LIST = 100
LONGEST_HISTORY = LARGEST_BATCH = MOST_PAGED = 1000
MOST_FILTERED = 20_000

_CONTROL = re.compile("[\x00-\x1f]")


def _as_text(value: Any) -> Any:
    """196 is the id "196". A fraction or a rounded number is no id."""
    exact = type(value) is int or (
        type(value) is float and value.is_integer() and abs(value) < 2**53
    )
    return id_text(value) if exact else value


def _printable(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("It holds a control character")
    return text


def _plausible(when: datetime) -> datetime:
    when = when if when.tzinfo else when.replace(tzinfo=UTC)
    if not datetime(1971, 1, 1, tzinfo=UTC) < when < datetime.now(UTC) + timedelta(hours=1):
        raise ValueError("It lies before 1971, or in the future. A time without a zone is UTC")
    return when


Id: TypeAlias = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=256),
    BeforeValidator(_as_text, json_schema_input_type=str | int),
    AfterValidator(_printable),
]
Words: TypeAlias = Annotated[str, StringConstraints(max_length=10_000)]
Amount: TypeAlias = Annotated[float, Field(ge=-1e12, le=1e12)]
Value: TypeAlias = StrictBool | Annotated[float, Field(strict=True)] | Words
Facts: TypeAlias = Annotated[dict[Id, Value | list[Id]], Field(max_length=100)]
Ids: TypeAlias = Annotated[list[Id], Field(max_length=MOST_FILTERED)]
Length: TypeAlias = Annotated[int, Field(ge=1, le=LONGEST_LIST, strict=True)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Ask(Message):
    user: Id | None = None
    history: (
        Annotated[list[Id], Field(max_length=LONGEST_HISTORY)]
        | Annotated[dict[Id, StrictBool | Amount], Field(max_length=LONGEST_HISTORY)]
        | None
    ) = None
    """Liked items, oldest first, or each with a rating, true or false. It joins the user's."""
    k: Length = 10
    placement: Id = "default"
    """One from reco.toml, or default, similar, bought_together or trending."""
    context: Facts | None = None
    """The occasion, such as its `timestamp`."""
    profile: Facts | None = None
    """A visitor's attributes."""
    allow: Ids | None = None
    """Only these items may be offered."""
    deny: Ids | None = None
    require: Annotated[list[Annotated[str, Field(max_length=500)]], Field(max_length=10)] = []
    """Conditions such as "price <= 20"."""
    explain: bool = False
    """Adds each item's `reason`."""
    cursor: Annotated[str, Field(max_length=12 * MOST_PAGED)] | None = None
    """The last answer's `next`, for the page after it."""


class SimilarAsk(Ask):
    item: Id
    """An id, or a title that fits one item."""
    placement: Id = "similar"


class Preview(Ask):
    alias: Literal["champion", "challenger"] = "champion"


class Listed(BaseModel):
    item: str
    title: str | None


class Slot(Listed):
    position: int
    score: float
    source: Literal["model", "fallback", "pin", "new", "exploration"]
    reason: str | None = None


class Answer(BaseModel):
    request_id: str | None
    """Send it back with the events that follow from this list."""
    version: str
    items: list[Slot]
    next: str | None


class Items(BaseModel):
    version: str
    items: list[Listed]


class Event(Message):
    user: Id
    item: Id
    event: Id | None = None
    """Its type, such as click or purchase."""
    rating: Amount | None = None
    quantity: Annotated[float, Field(gt=0, le=1e6)] | None = None
    revenue: Amount | None = None
    """Of the whole line."""
    timestamp: Annotated[datetime, AfterValidator(_plausible)] | None = None
    """ISO 8601 or Unix time. By default, now."""
    request_id: Id | None = None
    event_id: Id | None = None
    """Makes it safe to send again."""


class Events(Message):
    events: Annotated[list[Event], Field(max_length=LARGEST_BATCH)]


class Receipt(BaseModel):
    stored: int
    duplicates: int
    erased: int
    """Events of erased users, which are not kept."""


class ItemNews(Message):
    item: Id
    available: StrictBool | None = None
    attributes: Annotated[dict[Id, Value | list[Id] | None], Field(max_length=100)] = {}
    """Null goes back to the item table's value."""


class CatalogueNews(Message):
    items: Annotated[list[ItemNews], Field(max_length=LARGEST_BATCH)]


class Pairs(Message):
    user: Id
    items: Annotated[list[Id], Field(max_length=LARGEST_BATCH)]
    context: Facts | None = None


class Ratings(BaseModel):
    version: str
    ratings: list[float]
