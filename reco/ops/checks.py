"""The Great Expectations suite that data must pass before anything is trained on it."""

from collections.abc import Iterator
from typing import Any

import great_expectations.expectations as gxe
import numpy as np
import pandas as pd

from reco.data.changes import changes
from reco.data.dataset import Dataset
from reco.data.findings import OFF_THE_SCALE
from reco.data.profile import Profile
from reco.data.snapshot import Snapshot
from reco.ops.expectations import Rule, users_rule, validate
from reco.ops.settings import Settings
from reco.report.summary import Check

_SAMPLE = 50_000
_MOST_UNUSABLE = 0.5
_MOST_OFF_THE_SCALE = 0.05


def run_checks(
    data: Dataset,
    exported: Dataset,
    profile: Profile,
    snapshot: Snapshot,
    last_accepted: Snapshot | None,
    settings: Settings,
) -> list[Check]:
    """Checks totals and changes, as a table of one row, and then the events and attributes.

    The snapshots are of the `exported` part of the data.
    """
    # A new site may have only a catalogue, but events never vanish once it has had some.
    needs_events = bool(settings.data.events or (last_accepted and last_accepted.events))
    off_the_scale = profile.rejected_by_reason.get(OFF_THE_SCALE, 0)
    totals: dict[str, float] = {
        "events": snapshot.events if needs_events else profile.events,
        "users": profile.users,
        "items": profile.catalogue,
        "likes": profile.likes,
        "unusable": snapshot.unusable_share,
        "off_the_scale": off_the_scale / max(off_the_scale + profile.events, 1),
    }
    rules = list(_rules_for_totals(profile, needs_events))
    for change in changes(exported, snapshot, last_accepted):
        totals[change.check] = float(change.value)
        within = _at_most(change.check, float(change.most))
        rules.append(Rule(change.check, within, change.message, waivable=True))
    checks = validate(pd.DataFrame([totals]), rules)

    # Reading has checked every cell, so a sample is enough to catch a fault of its own.
    sampled = np.zeros(len(data), np.bool_)
    sampled[:: len(data) // _SAMPLE + 1] = True
    checks += validate(data.where(sampled).to_frame(), list(_rules_for_events(data)))

    for table in ("events", "items", "users"):
        if stated := [
            expectation for expectation in settings.expectations if expectation.table == table
        ]:
            frame = _frame(data, table)
            checks += validate(frame, [users_rule(one, list(frame.columns)) for one in stated])
    return checks


def _frame(data: Dataset, table: str) -> pd.DataFrame:
    if table == "events":
        return data.to_frame()
    if table == "items":
        return data.item_attributes.assign(item=data.items.ids)
    return data.user_attributes.assign(user=data.users.ids)


def _at_most(column: str, most: float) -> Any:
    return gxe.ExpectColumnValuesToBeBetween(column=column, max_value=most)


def _rules_for_totals(profile: Profile, needs_events: bool) -> Iterator[Rule]:
    def at_least(column: str, fewest: int) -> Any:
        return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=int(fewest))

    reasons = ", ".join(f"{why}: {count:,}" for why, count in profile.rejected_by_reason.items())
    yield Rule(
        "most rows are usable",
        _at_most("unusable", _MOST_UNUSABLE),
        f"Most rows are unusable ({reasons}). Check the export, and the roles of its columns.",
    )
    yield Rule(
        "few ratings are off the scale",
        _at_most("off_the_scale", _MOST_OFF_THE_SCALE),
        "Many ratings are off the scale. Check the export, and the settings `scale` and `missing`.",
    )
    yield Rule("there are events", at_least("events", needs_events), "There are no usable events.")
    if profile.events and needs_events:
        single = "There is only one {0}. Check which column holds the {0}: --column {0}=NAME."
        yield Rule("there are several users", at_least("users", 2), single.format("user"))
        yield Rule("there are several items", at_least("items", 2), single.format("item"))
        yield Rule(
            "something is liked",
            at_least("likes", 1),
            "No event is a like. Check the ratings, the weights and `like_from`.",
        )


def _rules_for_events(data: Dataset) -> Iterator[Rule]:
    for column in ("user", "item", "timestamp") if data.timed else ("user", "item"):
        present = gxe.ExpectColumnValuesToNotBeNull(column=column)
        yield Rule(f"every event has its {column}", present, f"Some events have no {column}.")
    if scale := data.scale:
        slack = 1e-6 * (abs(scale.low) + abs(scale.high))  # Ratings are kept as float32.
        yield Rule(
            "ratings are on the scale",
            gxe.ExpectColumnValuesToBeBetween(
                column="rating", min_value=scale.low - slack, max_value=scale.high + slack
            ),
            f"Some ratings lie outside {scale.low:g} to {scale.high:g}.",
        )
