"""A live test's part in a request: which version answers, or which two."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reco.data.vocabulary import hash_ids
from reco.experiments.assignment import assign
from reco.experiments.interleaving import NO_TEAM, team_draft
from reco.serving.clerk import Clerk, Served
from reco.serving.cursor import cursor_of, shown_by
from reco.serving.messages import Ask


def versions_for(champion: Clerk, ask: Ask, loaded: Callable[[str], bool]) -> tuple[str, ...]:
    """None for a request outside the test.

    The test waits until every arm is loaded, so that no arm has users whom another lacks.
    """
    plan = champion.test
    if plan is None or ask.user is None or plan.placement not in (None, ask.placement):
        return ()
    if plan.overdue or not all(map(loaded, plan.versions)):
        return ()
    if plan.interleave:  # Two lists that each keep a cap could break it together.
        return () if champion.shelf(ask.placement).placement.cap else plan.versions
    return (plan.versions[assign([ask.user], plan.id, plan.shares)[0]],)


def interleaved(
    first: Served, second: Served, ask: Ask, rng: np.random.Generator
) -> tuple[Served, str]:
    """With each slot's team. Pins stay where they are."""
    pins = {
        slot["item"]: slot
        for one in (second, first)
        for slot in one.slots
        if slot["source"] == "pin"
    }
    sides = [[slot for slot in one.slots if slot["item"] not in pins] for one in (first, second)]
    ids = [[slot["item"] for slot in side] for side in sides]
    picks, drafted = team_draft((ids[0], ids[1]), rng)
    slots, teams, shown = [sides[side][n] for side, n in picks], list(drafted), shown_by(ask.cursor)
    for pin in sorted(pins.values(), key=lambda slot: slot["position"]):
        slots.insert(pin["position"] - len(shown) - 1, pin)
        teams.insert(pin["position"] - len(shown) - 1, NO_TEAM)
    slots = [slot | {"position": n} for n, slot in enumerate(slots[: ask.k], len(shown) + 1)]
    hashes = hash_ids(pd.Index([slot["item"] for slot in slots], dtype="str"))
    cursor = cursor_of(np.concatenate([shown, hashes])) if len(slots) == ask.k else None
    return Served(slots, np.zeros(0), cursor), "".join(teams[: ask.k])
