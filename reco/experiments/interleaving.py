"""Team-draft interleaving (Radlinski et al., 2008): two lists in one, and who gets each click."""

from collections.abc import Hashable, Sequence

import numpy as np

NO_TEAM = "-"


def team_draft(
    lists: tuple[Sequence[Hashable], Sequence[Hashable]], rng: np.random.Generator
) -> tuple[list[tuple[int, int]], str]:
    """Each slot as a list and a place in it, and each slot's team: "0", "1" or neither.

    An item that both would pick next says nothing of them, so it goes to neither.
    """
    taken: set[Hashable] = set()
    picks: list[tuple[int, int]] = []
    teams, lead = "", 0  # How many more picks team 0 has had.
    while len(picks) < max(map(len, lists)):
        nexts = [
            next((n for n, item in enumerate(one) if item not in taken), None) for one in lists
        ]
        first, second = nexts
        if first is None or second is None:
            side, team = int(first is None), NO_TEAM
        elif lists[0][first] == lists[1][second]:
            side, team = 0, NO_TEAM
        else:
            side = int(lead > 0) if lead else int(rng.integers(2))
            team = str(side)
            lead += -1 if side else 1
        place = nexts[side]
        assert place is not None
        taken.add(lists[side][place])
        picks.append((side, place))
        teams += team
    return picks, teams
