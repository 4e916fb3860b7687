"""The commented `reco.toml` that `reco init` writes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tomlkit

from reco.data.dataset import Dataset
from reco.data.reading.location import Location
from reco.data.reading.settings import DataSettings, Section
from reco.data.splits import hold_out

_COMMON_REPEATS = 0.2


def starter_settings(settings: DataSettings, data: Dataset) -> str:
    """What was stated, and as comments what was found and what may be set."""
    return "\n".join(_lines(settings, data)) + "\n"


def suggestions(data: Dataset) -> Iterator[str]:
    if (share := _repeat_share(data)) >= _COMMON_REPEATS and not data.repeats:
        yield (
            f"{share:.0%} of the latest events are of an item that the user had taken before. "
            "If lists should offer such items again, set `repeats = true`."
        )
    ratings = data.events.ratings
    if data.scale and data.scale.low == 0 and data.scale.high > 2 and np.mean(ratings == 0) > 0.3:
        yield "Many ratings are 0. If that means 'not rated', set `missing = 0`."


def _lines(settings: DataSettings, data: Dataset) -> Iterator[str]:
    stated = _stated(settings)
    yield "# Settings for `reco run`. A setting behind a # shows the default or an example."
    yield '# name = "reco"  # of the registered model'
    yield '# models = ["popular", "item_knn", { kind = "als", factors = 32 }]'
    yield "\n[data]"
    yield from (f"{key} = {_toml(value)}" for key, value in stated.items())

    def offer(key: str, value: Any, about: str) -> Iterator[str]:
        if key not in stated:
            yield f"\n# {about}\n# {key} = {_toml(value)}"

    yield from offer("items", "items.csv", "Tables that describe the items; also `users`.")
    if len(sources := data.findings.sources) == 1 and settings.layout in (None, "events"):
        yield from offer("columns", sources[0].roles, "The columns' roles, as they were found.")
        yield from offer("context", sources[0].context, "Columns that describe the occasion.")
    if types := data.findings.event_types:
        weights = {name: found.weight for name, found in types.items()}
        about = "How much each type of event counts. Under 0 takes back; 0 leaves a type out."
        yield from offer("weights", weights, about)
    if scale := data.scale:
        yield from offer("scale", [scale.low, scale.high], "The lowest and the highest rating.")
        yield from offer("like_from", scale.like_from, "The lowest rating that is a like.")
        yield from offer("missing", 0, "A rating that means 'not rated'.")
    yield from offer("repeats", True, "Offer items that a user already took, as groceries would.")
    yield from (f"# {sentence}" for sentence in suggestions(data))
    yield "\n# Checks of your own, from Great Expectations.\n# [[expectations]]"
    yield '# type = "expect_table_row_count_to_be_between"'
    yield f"# min_value = {len(data) // 2}"


def _stated(value: Any) -> Any:
    """As it would be written, with a source that has no settings as its address alone."""
    if isinstance(value, Location):
        return value.get_secret_value()
    if isinstance(value, tuple):
        members = [_stated(member) for member in value]
        return members[0] if len(value) == 1 and isinstance(value[0], Section) else members
    if not isinstance(value, Section):
        return value
    fields = type(value).model_fields
    given = {key: _stated(v) for key, v in value if v != fields[key].default}
    return given["source"] if list(given) == ["source"] else dict(sorted(given.items(), key=_place))


def _place(entry: tuple[str, Any]) -> bool:
    return entry[0] not in ("source", "events", "items", "users", "friends")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_toml(one)}" for key, one in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return str(tomlkit.item(value).as_string())


def _repeat_share(data: Dataset) -> float:
    if not data.timed:
        return 1 - len(data.histories.items) / max(len(data), 1)
    latest = hold_out(data, "time")
    pairs = latest.future.histories.pairs
    return float(np.isin(pairs, latest.past.histories.pairs).sum() / max(len(pairs), 1))
