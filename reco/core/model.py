"""A model is its settings: the config section, the logged parameters and the cache key at once."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    SerializeAsAny,
    ValidationError,
)

from reco.core.scorer import Scorer
from reco.core.search import Search
from reco.data.dataset import Dataset
from reco.errors import InputError, suggestion

if TYPE_CHECKING:
    from reco.core.fitter import Fitter

OF_REQUESTS = ("recent_days", "recent_events", "floor", "trend", "freshness")
OF_TIME = ("half_life_days", *OF_REQUESTS)

_KINDS: dict[str, type["Model"]] = {}


class Model(BaseModel):
    """Frozen settings with one method, `fit`. A subclass is known by its default `kind`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    spreads: ClassVar[bool] = False
    """Whether `fit` spreads its own work over a cluster. Else one worker runs all of it."""

    objectives: ClassVar[tuple[str, ...]] = ("ndcg",)
    """For a model of another package: those for which `auto` tries it."""

    kind: str
    """The name by which settings and commands know the model."""
    half_life_days: Annotated[PositiveFloat | None, Search(0.003, 4.0, of_period=True)] = None
    """In training, an event counts half for each so many days before the last."""
    recent_days: Annotated[PositiveFloat | None, Search(1e-5, 4.0, of_period=True)] = None
    """In a request, an event counts half for each so many days before the asker's last."""
    recent_events: Annotated[PositiveFloat | None, Search(0.7, 300.0)] = None
    """In a request, an event counts half for each so many later ones."""
    floor: Annotated[float, Field(ge=0, le=1), Search(0.002, 0.4)] = 0.02
    """The share of its strength that an event of a request keeps, however old."""
    trend: Annotated[float, Search(0.0, 1.5)] = 0.0
    """How much an item's recent likes add to its z-score."""
    freshness: Annotated[float, Search(0.0, 1.0)] = 0.0
    """How much an item's youth adds to its z-score."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            _KINDS.setdefault(kind, cls)

    @abstractmethod
    def fit(self, data: Dataset, fitter: "Fitter") -> Scorer:
        """Learns from `data`. A model made of others fits them through `fitter`."""

    def missing(self, data: Dataset) -> str | None:
        """What this model needs that `data` lacks, in words that follow "needs"."""
        return None

    def untuned(self, data: Dataset) -> tuple[str, ...]:
        """Settings with a search range that tuning should leave alone."""
        return ()

    def seconds(self, data: Dataset) -> float:
        """A rough guess of the time that a fit takes, by which a budget passes over a model."""
        return len(data) / 5e5

    def bytes_needed(self, data: Dataset) -> float:
        """A rough guess of a fit's memory, by which one that cannot fit is refused beforehand."""
        return 32.0 * len(data)

    @property
    def for_training(self) -> Self:
        """Without the settings that act only on requests."""
        return self.model_copy(
            update={name: Model.model_fields[name].default for name in OF_REQUESTS}
        )

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        fields = type(self).model_fields
        return ((n, v) for n, v in self if n not in OF_TIME or v != fields[n].default)

    def resolved(self, data: Dataset) -> Self:
        """With the parts that it would choose for `data` stated, so that its recipe names them."""

        def resolve(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(resolve, value))
            return value.resolved(data) if isinstance(value, Model) else value

        return self.model_copy(update={name: resolve(value) for name, value in self})

    @property
    def nested(self) -> list["Model"]:
        """The models among its settings, in their order."""
        values = (one for _, value in self for one in (value if type(value) is tuple else [value]))
        return [one for one in values if isinstance(one, Model)]

    @property
    def binds(self) -> bool:
        """Whether it limits what may be offered, so that a hybrid keeps it even at no weight."""
        return any(part.binds for part in self.nested)

    @property
    def recipes(self) -> set[str]:
        """Its own recipe, and those of its parts at any depth."""
        return {self.recipe}.union(*(part.recipes for part in self.nested))

    @property
    def recipe(self) -> str:
        """A short key that is equal for equal settings."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]


def model_kinds() -> dict[str, type[Model]]:
    installed_models()  # It defines the built-in ones first.
    return dict(_KINDS)


@cache
def installed_models() -> tuple[type[Model], ...]:
    """Those that other packages offer, in the entry points `reco.models`."""
    _define_built_in_models()
    found = []
    for point in sorted(entry_points(group="reco.models"), key=lambda point: point.name):
        try:
            model = point.load()
        except Exception as error:
            raise InputError(f"The model {point.value} does not import: {error}") from error
        if _KINDS.get(point.name) is not model:
            raise InputError(
                f"{point.value} must be a reco.Model whose `kind` is '{point.name}', as its entry "
                "point is named, and no other model may have that kind."
            )
        found.append(_KINDS[point.name])
    return tuple(found)


def as_model(spec: "Model | str | Mapping[str, Any]") -> Model:
    """A model from its name, or from a mapping of `kind` and settings."""
    if isinstance(spec, Model):
        return spec
    settings = dict(spec) if isinstance(spec, Mapping) else {"kind": spec}
    kind, kinds = str(settings.get("kind", "")), model_kinds()
    if kind not in kinds:
        raise InputError(f"There is no model '{kind}'. {suggestion(kind, kinds)}")
    try:
        return kinds[kind].model_validate(settings)
    except ValidationError as error:
        raise InputError.from_validation(error, kinds[kind], f"Model '{kind}'") from None


AnyModel: TypeAlias = Annotated[SerializeAsAny[Model], BeforeValidator(as_model)]
"""For a field that holds a model of any kind: it takes a name too, and keeps the settings."""


@cache
def _define_built_in_models() -> None:
    # These layers import this one, so they are named here and loaded on first use.
    import_module("reco.models")
    import_module("reco.hybrids")
    import_module("reco.tuning")
