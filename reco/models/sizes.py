"""How large a model may be, and about how much memory that takes."""

from typing import Annotated, TypeAlias

from pydantic import Field

from reco.data.dataset import Dataset

Size: TypeAlias = Annotated[int, Field(gt=0, le=4096)]


def factor_bytes(data: Dataset, factors: int) -> float:
    return 8.0 * factors * (len(data.users) + 3 * len(data.items))


def neighbour_bytes(data: Dataset, neighbours: int) -> float:
    """For finding and keeping so many of each item."""
    return 28.0 * len(data.items) * min(neighbours, len(data.items))
