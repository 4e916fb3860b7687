"""What was read, for people to check."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rich.console import RenderableType, group

from reco.data.attributes import kind_of
from reco.data.dataset import Dataset
from reco.data.findings import EventType
from reco.report.summary import Validation
from reco.report.text import heading, table, text

_SAMPLE_ROWS = 5


@group()
def data_view(validation: Validation, synthetic: bool = False) -> Iterator[RenderableType]:
    data = validation.profile
    yield heading("Data: a synthetic shop" if synthetic else f"Data: {validation.source}")
    period = ""
    if data.first_event and data.last_event:
        period = f", {data.first_event:%Y-%m-%d} to {data.last_event:%Y-%m-%d}"
    yield text(f"{data.events:,} events, {data.users:,} users, {data.items:,} items{period}.")
    if scale := data.scale:
        yield text(
            f"Ratings run from {scale.low:g} to {scale.high:g}; likes from {scale.like_from:g}."
        )
    if types := validation.findings.event_types:
        yield _types_view(types)
    if data.rejected:
        reasons = ", ".join(f"{why}: {count:,}" for why, count in data.rejected_by_reason.items())
        yield text(f"{data.rejected:,} rows were rejected ({reasons}).", "yellow")
    if validation.rejected_file:
        yield text(f"They are listed in {validation.rejected_file}")
    yield from (text(note, "yellow") for note in validation.findings.notes)
    waived = (check for check in validation.checks if check.waived)
    yield from (text(f"Accepted on purpose: {check.message}", "yellow") for check in waived)


@group()
def checks_view(validation: Validation) -> Iterator[RenderableType]:
    yield data_view(validation)
    grid = table("check", "result")
    for check in validation.checks:
        grid.add_row(text(check.name), text("passed" if check.passed else check.message))
    yield grid


@group()
def understood_view(data: Dataset) -> Iterator[RenderableType]:
    """Roles, sparsity, attributes and sample events."""
    histories = data.histories
    cells = np.count_nonzero(histories.lengths) * len(np.unique(histories.items))
    yield text(
        f"Sparsity: {1 - len(histories.items) / cells:.3%} of user-item pairs have no event."
    )
    yield heading("Columns")
    for source in data.findings.sources:
        roles = [f"{role} = {name}" for role, name in source.roles.items()]
        roles += [f"context = {name}" for name in source.context]
        yield text(f"{source.name}: {', '.join(roles)}")
    for entity, attributes in ("Items", data.item_attributes), ("Users", data.user_attributes):
        if len(attributes.columns):
            kinds = (f"{name} ({kind_of(column)})" for name, column in attributes.items())
            yield text(f"{entity}: {', '.join(kinds)}")
    if data.friends is not None:
        yield text(f"Friends: {data.friends.nnz:,} links")
    yield heading("Sample events, as understood")
    picked = np.zeros(len(data), np.bool_)
    picked[np.linspace(0, len(data) - 1, _SAMPLE_ROWS).astype(np.int64)] = True
    sample = data.where(picked).to_frame()
    grid = table(*sample.columns)
    for row in sample.itertuples(index=False):
        grid.add_row(*(text(_cell(value)) for value in row))
    yield grid


def _types_view(types: dict[str, EventType]) -> RenderableType:
    grid = table("event type", ">rows", ">weight", " ")
    for name, found in types.items():
        remark = "" if found.known else "not a usual name: set it under `weights`"
        grid.add_row(text(name or "(none)"), f"{found.rows:,}", f"{found.weight:g}", remark)
    return grid


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)
