"""A project's settings: `reco.toml`, and what the command line adds to it."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from reco.core.model import AnyModel, Model, as_model
from reco.data.conditions import Conditions
from reco.data.dataset import Dataset
from reco.data.reading.location import Location
from reco.data.reading.settings import DataSettings, Section
from reco.errors import InputError
from reco.experiments.plan import Design
from reco.placements.placement import BUILT_IN, Placement, Share

SETTINGS_FILE = "reco.toml"
_DEMO_SUFFIX = "-demo"
# Where too few events leave a tie, the earlier wins, so those that need the fewest come first.
_DEFAULT_MODELS = (
    "auto",
    "tfidf",
    "switching",
    "weighted",
    "item_knn",
    "user_knn",
    "als",
    "popular",
)


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)]


_time_zones = cache(available_timezones)  # It opens every zone's file.


def _time_zone(name: str) -> str:
    if name not in _time_zones():
        raise ValueError(f"There is no time zone '{name}'. Write it as in Europe/Paris")
    return name


class Expectation(Section):
    """One of Great Expectations'. Its other keys are the expectation's arguments."""

    model_config = ConfigDict(extra="allow")

    type: str
    """Such as "expect_column_values_to_be_between"."""
    table: Literal["events", "items", "users"] = "events"
    """What it is checked on."""


class Serving(Section):
    require: Conditions = ()
    """What every item of every placement must meet."""
    exploration: Share = 0.0
    """For the placements that state none."""
    hosts: tuple[str, ...] = ()
    """The names by which clients reach the server, besides its addresses and localhost."""


class Promotion(Design):
    """The other keys describe the live test."""

    policy: Literal["gate", "manual", "live"] = "gate"
    """What a new recipe needs after the gate: nothing, `reco promote`, or to win a live test."""
    share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """Of the users, for the challenger."""


class Monitor(Section):
    max_age_days: PositiveFloat = 14.0
    """A champion that was registered longer ago is a breach."""
    retrain: bool = False
    """Whether a breach starts the pipeline."""


class Keep(Section):
    versions: PositiveInt = 10
    """The latest keep their files, besides those with an alias or in a live test."""
    runs: PositiveInt = 30
    """Folders with reports. MLflow keeps every run's figures."""
    list_days: Annotated[float, Field(ge=70)] = 400.0
    """Of the log of served lists. Monitoring needs nine weeks."""


class Export(Section):
    """Every user's list, on a schedule."""

    out: Location
    """A .csv or .parquet file, or a database's URL."""
    placement: str = "default"
    """Whose source and rules apply."""
    k: PositiveInt = 10
    """The length of each list."""
    table: str = "recommendations"
    """In that database."""


class Schedule(Section):
    """When each job runs, as cron. With "" it runs only when someone starts it."""

    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    """Such as "Europe/Paris"."""
    retrain: str = "0 3 * * *"
    """The whole pipeline."""
    check_live_test: str = "20 * * * *"
    """Follows the promotion policy."""
    monitor: str = "0 7 * * *"
    """Looks for drift."""
    export: str = "0 6 * * *"
    """Writes every user's list, if `[export]` is given."""
    clean: str = "0 2 * * 0"
    """Removes what `[keep]` does not keep."""


class Settings(Section):
    name: Name = "reco"
    """The name of the registered model, and of its experiment in MLflow."""
    models: Annotated[tuple[AnyModel, ...], Field(min_length=1)] | None = None
    """The candidates. By default, `auto` and the plain ones that the data allows."""
    budget: PositiveFloat | None = None
    """Seconds for `auto`, in place of its own."""
    data: DataSettings = DataSettings()
    expectations: tuple[Expectation, ...] = ()
    """Checks of the user's own."""
    placements: dict[Name, Placement] = Field(default_factory=dict)
    serving: Serving = Serving()
    promotion: Promotion = Promotion()
    monitor: Monitor = Monitor()
    schedule: Schedule = Schedule()
    export: Export | None = None
    keep: Keep = Keep()
    notify: str | None = None
    """A Prefect notification block, such as "slack-webhook/alerts", for breaches and failures."""
    synthetic: bool = False
    """Marks made-up data, which is registered under a name of its own."""

    @model_validator(mode="after")
    def _keep_the_demo_apart(self) -> Self:
        if self.name.endswith(_DEMO_SUFFIX):
            raise ValueError(f"Names that end in '{_DEMO_SUFFIX}' are kept for the demo")
        return self

    @model_validator(mode="after")
    def _check_the_live_test(self) -> Self:
        self.promotion.check(self.all_placements)
        return self

    @classmethod
    def read(cls, folder: Path = Path(), changes: Mapping[str, Any] | None = None) -> Self:
        """The folder's settings file, if it has one, with `changes` laid over it."""
        path = folder / SETTINGS_FILE
        if not path.exists():
            return cls.of(changes or {})
        try:
            stated = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"{SETTINGS_FILE} is not UTF-8 text. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{SETTINGS_FILE} is not valid TOML: {error}.") from None
        return cls.of(_overlaid(stated, changes or {}), SETTINGS_FILE)

    @property
    def registered_name(self) -> str:
        return self.name + _DEMO_SUFFIX if self.synthetic else self.name

    @property
    def all_placements(self) -> dict[str, Placement]:
        """The built-in and the stated ones, with what `[serving]` adds to each."""

        def completed(name: str, stated: Placement) -> Placement:
            usual = BUILT_IN.get(name, Placement()).model_copy(
                update={"exploration": self.serving.exploration}
            )
            own = {key: value for key, value in stated if key in stated.model_fields_set}
            return usual.model_copy(update=own | {"require": self.serving.require + stated.require})

        return {name: completed(name, one) for name, one in (BUILT_IN | self.placements).items()}

    def named(self, kind: str) -> list[Model]:
        """The candidates of this kind, or else one with default settings."""
        return [model for model in self.models or () if model.kind == kind] or [as_model(kind)]

    def candidates(self, data: Dataset) -> list[Model]:
        possible = (model for model in map(as_model, _DEFAULT_MODELS) if not model.missing(data))
        budget = {"budget": self.budget} if self.budget else {}
        models = (
            m.model_copy(update=budget) if m.kind == "auto" else m for m in self.models or possible
        )
        return [model.resolved(data) for model in models]


def _overlaid(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _overlaid(base[key], value) if both_tables else value
    return merged
