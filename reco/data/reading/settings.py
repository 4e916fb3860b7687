"""What a user can say about their data."""

import codecs
from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import pandas as pd
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WrapValidator,
    model_validator,
)

from reco.data.reading.location import Location
from reco.errors import InputError

Layout: TypeAlias = Literal["events", "users_as_rows", "users_as_columns", "item_lists"]
Column: TypeAlias = str | int
"""A name, or a position from 1."""


class Section(BaseModel):
    """Settings that cannot change, and that refuse keys they do not know."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    @classmethod
    def of(cls, stated: Mapping[str, Any], where: str = "Settings") -> Self:
        try:
            return cls.model_validate(stated)
        except ValidationError as error:
            raise InputError.from_validation(error, cls, where) from None


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"There is no encoding '{name}'. Try cp1252, latin-1 or utf-16") from None
    return codecs.lookup(name).name


def _location_or_frame(value: Any, as_location: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value
    if not isinstance(value, str | PathLike | Location):
        raise ValueError("A source is a path, a URL or a DataFrame")
    return as_location(str(value) if isinstance(value, PathLike) else value)


def _as_table(value: Any) -> Any:
    return value if isinstance(value, Mapping | Section) else {"source": value}


def _as_tables(value: Any) -> Any:
    if value is None:
        return []
    return [_as_table(one) for one in (value if isinstance(value, list | tuple) else [value])]


def _name(source: Location | pd.DataFrame) -> str:
    return "a DataFrame" if isinstance(source, pd.DataFrame) else str(source)


class Spelling(Section):
    """Under `[data]`, these hold for every source that does not state its own."""

    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = None
    """Of text files, if it is not UTF-8."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only when no date tells."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when no number tells."""


class TableOptions(Spelling):
    columns: dict[str, Column] = {}
    """Role to column, where the names do not tell. "" drops a role."""
    header: bool | tuple[str, ...] | None = None
    """Whether there is a header, or else the names of the columns."""
    ignore: tuple[Column, ...] = ()
    """Columns to leave out."""
    delimiter: Annotated[str, Field(pattern=r"^([\t !#-~]|::)$")] | None = None
    """Of text files: one character or "::". Needed only when the file does not tell."""
    sheet: str | None = None
    """Of a workbook. By default, the only one that has the needed columns."""
    table: str | None = None
    """Of a database. By default, the only one that has the needed columns."""
    query: str | None = None
    """SQL, in place of a table."""


class EventOptions(TableOptions):
    """Under `[data]`, these hold for every source of events that does not state its own."""

    layout: Layout | None = None
    """By default, one event per row."""
    event: str | None = None
    """The type of all its events, where no column tells."""
    time_format: str | None = None
    """The timestamps' spelling, such as "%y/%m/%d %H.%M". Needed only when it is not understood."""
    missing: float | str | None = None
    """The rating that means "not rated"."""
    context: tuple[Column, ...] | None = None
    """Columns that describe the occasion. By default, those with a few distinct words."""


class Source(TableOptions):
    source: Annotated[Location, WrapValidator(_location_or_frame), PlainSerializer(_name)]
    """A file, folder, glob, URL or database URL. In Python, also a DataFrame."""

    @property
    def origin(self) -> Location | pd.DataFrame:
        return self.source

    @property
    def name(self) -> str:
        return "The DataFrame" if isinstance(self.origin, pd.DataFrame) else self.origin.name


class EventSource(Source, EventOptions):
    pass


class SideSource(Source):
    via: Annotated[Source, BeforeValidator(_as_table)] | None = None
    """A link table from the events' ids to this table's."""


class FriendSource(Source):
    mutual: bool = True
    """Whether a link counts in both directions."""


S = TypeVar("S", bound=Source)


class DataSettings(EventOptions):
    events: Annotated[tuple[EventSource, ...], BeforeValidator(_as_tables)] = ()
    """Tables of what users did with items."""
    items: Annotated[tuple[SideSource, ...], BeforeValidator(_as_tables)] = ()
    """Tables that describe items."""
    users: Annotated[tuple[SideSource, ...], BeforeValidator(_as_tables)] = ()
    """Tables that describe users."""
    friends: Annotated[tuple[FriendSource, ...], BeforeValidator(_as_tables)] = ()
    """Tables of links between users."""
    weights: dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]] = {}
    """Event type to weight. A negative one takes back earlier events, and 0 leaves a type out."""
    scale: tuple[float, float] | None = None
    """The lowest and the highest rating. By default, those found."""
    like_from: float | None = None
    """The lowest rating that is a like. By default, 60% of the way up the scale."""
    repeats: bool = False
    """Whether an item that a user already took may be offered to them again."""

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("`scale` is the lowest rating, then a higher one")
        return self

    @property
    def name(self) -> str:
        return ", ".join(source.name for source in self.events or self.items)

    @property
    def sources(self) -> list[Source]:
        links = (table.via for table in (*self.items, *self.users) if table.via)
        return [*self.events, *self.items, *self.users, *self.friends, *links]

    @property
    def holds_secrets(self) -> bool:
        places = (source.origin for source in self.sources)
        return any(isinstance(at, Location) and str(at) != at.get_secret_value() for at in places)

    def completed(self, source: S) -> S:
        """The source, with what `[data]` says wherever it says nothing itself."""
        is_events = isinstance(source, EventSource)
        shared = (EventOptions if is_events else Spelling).model_fields
        filled = {
            key: getattr(self, key)
            for key, field in shared.items()
            if getattr(source, key) == field.default
        }
        if is_events:
            filled["columns"] = self.columns | source.columns
        return source.model_copy(update=filled)
