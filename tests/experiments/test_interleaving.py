from functools import cache
from itertools import compress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reco
from reco.data.synthetic import synthetic_shop
from reco.experiments.analysis import compare_arms, compare_teams
from reco.experiments.interleaving import team_draft
from reco.experiments.shoppers import Shoppers
from support import EFFORT, assert_rate

rankings = st.lists(st.integers(0, 12), unique=True, max_size=10)


@given(rankings, rankings, st.integers(0, 100))
def test_teams_take_turns_with_their_best_item_left(first, second, seed):
    picks, teams = team_draft((first, second), np.random.default_rng(seed))
    items = [(first, second)[side][place] for side, place in picks]
    assert len(set(items)) == len(items) == len(teams) == max(len(first), len(second))
    for n, (side, place) in enumerate(picks):
        assert set((first, second)[side][:place]) <= set(items[:n])
        assert abs(teams[: n + 1].count("0") - teams[: n + 1].count("1")) <= 1
    assert first != second or set(teams) <= {"-"}


@cache
def shop_and_lists():
    shop = synthetic_shop(users=2000)
    data = reco.load(shop.events)
    lists = (reco.fit("als", data, factors=n).recommend(data.users.ids) for n in (8, 64))
    return shop, [table.groupby("user")["item"].agg(list).to_dict() for table in lists]


def teams_clicks(rng, visitors, lists, chances):
    clicks = []
    for user in visitors:
        picks, teams = team_draft((lists[0][user], lists[1][user]), rng)
        clicked = rng.random(10) < chances(user, [lists[side][user][n] for side, n in picks])
        credited = list(compress(teams, clicked.tolist()))
        clicks.append([credited.count(team) for team in "01"])
    totals = pd.DataFrame(clicks).groupby(np.array(visitors)).sum()
    return {str(team): pd.DataFrame({"total": totals[team], "per": 1}) for team in (0, 1)}


@pytest.mark.simulation
def test_shoppers_who_click_by_position_alone_prefer_neither():
    rng, (_, lists) = np.random.default_rng(0), shop_and_lists()
    users, by_position = list(lists[0])[:200], 0.4 / np.arange(1, 11)
    blind = (teams_clicks(rng, users, lists, lambda *_: by_position) for _ in range(200 * EFFORT))
    wins = [compare_teams("simulation", teams).verdict != "inconclusive" for teams in blind]
    assert_rate("False wins of interleaving", wins, high=0.05)


@pytest.mark.simulation
def test_interleaving_finds_the_same_winner_with_fewer_users():
    """The users that each design needs, from its effect and its noise at three visits a user."""
    rng, (shop, lists) = np.random.default_rng(0), shop_and_lists()
    shoppers, needs = Shoppers(shop), []
    truth = [np.mean([shoppers.chances(user, own[user]) for user in own]) for own in lists]
    for _ in range(EFFORT):
        visitors = [shoppers.next_visitor() for _ in range(6000)]
        mixed = compare_teams("simulation", teams_clicks(rng, visitors, lists, shoppers.chances))
        arms = {}
        for n, own in enumerate(lists):
            clicks = [
                (rng.random(10) < shoppers.chances(user, own[user])).sum() for user in visitors
            ]
            arms[str(n)] = (
                pd.DataFrame({"total": clicks, "per": 10}).groupby(np.array(visitors)).sum()
            )
        split = compare_arms("simulation", arms)
        needs.append([2 * split.users_needed, mixed.users_needed, mixed.lift])
    lift = truth[1] / truth[0] - 1
    apart, together, preference = np.mean(needs, axis=0)
    apart, together = apart * (0.05 / lift) ** 2, together * (0.05 / preference) ** 2
    print(f"\nFor a lift of {lift:.1%}: {apart:,.0f} users split, {together:,.0f} interleaved")
    assert np.sign(preference) == np.sign(lift)
    assert together < apart
