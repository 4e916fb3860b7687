"""The one error that users are meant to see."""

import json
import shlex
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self, get_args, get_origin

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

NO_CHAMPION = "There is no champion yet. Start with `reco run EVENTS` or `reco demo`."


class InputError(ValueError):
    """Bad data, settings or request. The message names the cause and the remedy."""

    @classmethod
    def from_validation(
        cls, error: "ValidationError", schema: type["BaseModel"], where: str
    ) -> Self:
        """Pydantic's findings in plain words."""
        sentences = []
        for problem in error.errors():
            path = [step for step in problem["loc"] if isinstance(step, str) and "[" not in step]
            name = ".".join(path)
            if problem["type"] == "extra_forbidden":
                known = _settings_under(schema, path[:-1])
                sentences.append(f"There is no setting '{name}'. {suggestion(path[-1], known)}")
            else:
                message = problem["msg"].removeprefix("Value error, ").rstrip(".")
                sentences.append(f"Setting '{name}': {message}." if name else f"{message}.")
        return cls(f"{where}: {' '.join(dict.fromkeys(sentences))}")


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f"{what} needs {extra_and_its_command(extra)}.")


def extra_and_its_command(extra: str) -> str:
    """The command adds it from wherever this reco was installed."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("reco-flows").read_text("direct_url.json") or "{}")
    wanted = f"reco-flows[{extra}]"
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        wanted += f" @ git+{origin['url']}@{commit}"
    elif "url" in origin:
        wanted += f" @ {origin['url']}"
    command = f"pip install {shlex.quote(wanted)}"
    if origin.get("dir_info", {}).get("editable"):  # A clone's own environment has no pip.
        command = f"in reco's clone, make install EXTRAS='--extra {extra}'"
    return f"reco's `{extra}` extra ({command})"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}."


def _settings_under(annotation: Any, path: list[str]) -> list[str]:
    fields = getattr(annotation, "model_fields", None)
    if get_origin(annotation) is dict:  # The next step is a name of the user's.
        return _settings_under(get_args(annotation)[1], path[1:])
    if fields is None:
        return [name for inner in get_args(annotation) for name in _settings_under(inner, path)]
    if not path:
        return list(fields)
    return _settings_under(fields[path[0]].annotation, path[1:]) if path[0] in fields else []
