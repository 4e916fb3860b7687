"""What a place on a site wants of its lists. Rules are data, and never run as code."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from reco.data.conditions import Conditions
from reco.data.reading.settings import Section
from reco.data.vocabulary import id_text
from reco.errors import InputError, suggestion

Share = Annotated[float, Field(ge=0, le=1)]


class Boost(Section):
    when: Conditions
    """What an item must meet."""
    factor: Annotated[float, Field(ge=0.01, le=20)]
    """An item's rank is divided by it: at 2, the tenth counts as the fifth. Under 1 it buries."""


class Pin(Section):
    item: Annotated[str, BeforeValidator(id_text)]
    """Its id."""
    position: PositiveInt = 1
    """Counted from 1, over all pages."""


class Placement(Section):
    source: Literal["personal", "similar", "bought_together", "trending"] = "personal"
    """What ranks the items."""
    require: Conditions = ()
    """What every item must meet, pinned ones too."""
    boosts: tuple[Boost, ...] = ()
    """They lift or bury items."""
    pins: tuple[Pin, ...] = ()
    """They put an item at a position."""
    cap: dict[str, PositiveInt] = Field(default_factory=dict)
    """Attribute to the most items in a list that share one of its values."""
    diversity: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The weight of being unlike the items above, against that of rank."""
    new_share: Share = 0.0
    """Of the slots, kept for new items."""
    new_days: PositiveFloat = 14.0
    """For how long after its first event an item is new."""
    exploration: Share = 0.0
    """The share of served lists that are drawn at random from the best `exploration_depth`."""
    exploration_depth: Annotated[int, Field(ge=2, le=1000)] = 30
    """How many of the best items a random list is drawn from."""

    @model_validator(mode="after")
    def _check_pins(self) -> Self:
        for what in ("item", "position"):
            if len({getattr(pin, what) for pin in self.pins}) < len(self.pins):
                raise ValueError(f"Two pins have the same {what}")
        return self

    @model_serializer(mode="wrap")
    def _only_what_was_stated(self, usual: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # What is not stated comes from elsewhere, which a stored copy must still be able to tell.
        return {key: value for key, value in usual(self).items() if key in self.model_fields_set}

    @property
    def reorders(self) -> bool:
        return bool(self.boosts or self.pins or self.cap or self.diversity or self.new_share)


def placement_named(name: str, placements: Mapping[str, Placement]) -> Placement:
    if name not in placements:
        raise InputError(f"There is no placement '{name}'. {suggestion(name, placements)}")
    return placements[name]


BUILT_IN = {
    "default": Placement(),
    "similar": Placement(source="similar"),
    "bought_together": Placement(source="bought_together"),
    "trending": Placement(source="trending"),
}
