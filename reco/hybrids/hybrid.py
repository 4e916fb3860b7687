"""What the hybrids share: parts that are left to be chosen once the data is known."""

from collections.abc import Sequence
from typing import Any, Self

from reco.core.model import Model, as_model
from reco.data.dataset import Dataset


class Hybrid(Model):
    spreads = True

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """The parts for this data, by their settings' names. A stated part takes their place."""
        return {}

    def resolved(self, data: Dataset) -> Self:
        chosen = {
            name: part for name, part in self.defaults(data).items() if not getattr(self, name)
        }
        return Model.resolved(self.model_copy(update=chosen), data)

    def missing(self, data: Dataset) -> str | None:
        return next(filter(None, (part.missing(data) for part in self.resolved(data).nested)), None)


def possible(kinds: Sequence[str], data: Dataset) -> tuple[Model, ...]:
    return tuple(model for model in map(as_model, kinds) if not model.missing(data))


def content_or(other: str, data: Dataset) -> Model:
    return possible(["tfidf", other], data)[0]
