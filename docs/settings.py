"""Writes settings.md from the types. Run it with `make docs`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from reco.core.model import Model, model_kinds
from reco.core.search import Search
from reco.data.reading.settings import DataSettings, FriendSource, SideSource
from reco.models.knowledge import Rule
from reco.ops import settings
from reco.placements.placement import Boost, Pin, Placement

PAGE = Path(__file__).with_suffix(".md")

_SECTIONS: dict[str, type[BaseModel]] = {
    "data": DataSettings,
    "expectations": settings.Expectation,
    "placements": Placement,
    "serving": settings.Serving,
    "promotion": settings.Promotion,
    "monitor": settings.Monitor,
    "schedule": settings.Schedule,
    "export": settings.Export,
    "keep": settings.Keep,
}
_HEADINGS = {"expectations": "`[[expectations]]`", "placements": "`[placements.NAME]`"}
_WITHIN: dict[str, dict[str, type[BaseModel]]] = {
    "data": {"A table of items or users": SideSource, "A table of friends": FriendSource},
    "placements": {"One of `boosts`": Boost, "One of `pins`": Pin},
    "knowledge": {"One of `rules`": Rule},
}


def page() -> str:
    return "\n\n".join(_paragraphs()) + "\n"


def _paragraphs() -> Iterator[str]:
    yield "# Settings"
    yield "Every key of `reco.toml`. `make docs` generates this page from the types."
    yield _table(settings.Settings, without=set(_SECTIONS))
    for key, section in _SECTIONS.items():
        yield f"## {_HEADINGS.get(key, f'`[{key}]`')}"
        yield from _described(key, section, without=set())
    yield "## Models"
    yield "Every model takes these. A range is where `auto` searches."
    yield _table(Model, without={"kind"})
    for kind, model in sorted(model_kinds().items()):
        if model.__module__.startswith("reco."):
            yield f"### `{kind}`"
            shared = {n for n, field in Model.model_fields.items() if _is_as_in(model, n, field)}
            yield from _described(kind, model, without={"kind", *shared})


def _described(key: str, owner: type[BaseModel], without: set[str]) -> Iterator[str]:
    if owner.__doc__:
        yield " ".join(inspect.cleandoc(owner.__doc__).split("\n\n")[0].split()).replace("*", r"\*")
    if set(owner.model_fields) - without:
        yield _table(owner, without)
    for title, inner in _WITHIN.get(key, {}).items():
        yield f"{title}:"
        yield _table(inner, without=set(owner.model_fields) if key == "data" else set())


def _is_as_in(model: type[Model], name: str, field: Any) -> bool:
    return bool(model.model_fields[name].default == field.default)


def _table(owner: type[BaseModel], without: set[str]) -> str:
    rows = [("Setting", "Default", "Says"), ("---",) * 3]
    for name, field in owner.model_fields.items():
        if name not in without:
            assert field.description, f"{owner.__name__}.{name} needs a docstring"
            default = field.get_default(call_default_factory=True)
            shown = "required" if field.is_required() else _value(default)
            notes = [" ".join(field.description.split()), *_choices(field), *_range(field)]
            rows.append((f"`{name}`", shown, " ".join(notes).replace("|", r"\|")))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _value(value: Any) -> str:
    if isinstance(value, Model):
        value = {"kind": value.kind} | value.model_dump(exclude_defaults=True)
        value = value["kind"] if len(value) == 1 else value
    if value is None or value in ((), {}):
        return ""
    item = tomlkit.array()  # Within an array, a table stays on one line.
    item.append(to_jsonable_python(value))
    return f"`{item.as_string()[1:-1]}`"


def _choices(field: Any) -> Iterator[str]:
    def words(annotation: Any) -> Iterator[str]:
        for one in getattr(annotation, "__args__", ()):
            yield from [one] if isinstance(one, str) else words(one)

    found = list(words(field.annotation))
    if not all(f'"{word}"' in field.description for word in found):
        yield f"Takes {', '.join(map(_value, found))}."


def _range(field: Any) -> Iterator[str]:
    for search in field.metadata:
        if isinstance(search, Search):
            unit = " times the data's days" * search.of_period
            yield f"Range: {search.low:g} to {search.high:g}{unit}."


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
