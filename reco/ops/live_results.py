"""A live test's result, from the lists and the events in the store."""

from math import ceil

import pandas as pd

from reco.data.dataset import microseconds
from reco.data.timing import DAY
from reco.experiments.analysis import AbResult, Method, compare_arms, compare_teams
from reco.experiments.plan import METRIC_NAMES, Metric, Plan
from reco.feedback import tables
from reco.feedback.live_tests import LiveTest
from reco.feedback.outcomes import OUTCOMES, Outcomes
from reco.feedback.store import EventStore, now
from reco.ops.settings import Settings

_DAYS_BEFORE = 14
"""That CUPED looks at."""

_lists = tables.lists.c


def live_result(store: EventStore, settings: Settings, test: LiveTest) -> AbResult:
    plan, start = test.plan, microseconds(test.plan.started)
    method: Method = "simulation" if settings.synthetic else "live"
    outcomes = Outcomes(store, settings.data.weights, plan.window_hours, plan.like_from)
    results = (_of_teams if plan.interleave else _of_arms)(outcomes, plan, method)
    result = results.pop(plan.metric)
    result.metric, result.interleaved = METRIC_NAMES[plan.metric], plan.interleave
    result.other_metrics = {
        METRIC_NAMES[metric]: other.comparisons[result.treatment]
        for metric, other in results.items()
        if any(arm.total for arm in other.arms.values())
    }
    users = sum(arm.users for arm in result.arms.values()) / len(result.arms)
    if result.users_needed and test.stopped is None and not plan.overdue:
        result.days_needed = ceil(max(result.users_needed / users - 1, 0) * (now() - start) / DAY)
    if not users:
        result.notes.append("No list is logged yet. Only requests that name a `user` take part.")
    elif not any(arm.total for arm in result.arms.values()):
        result.notes.append("No event counts yet. Each needs its list's `request_id`.")
    return result


def _of_arms(outcomes: Outcomes, plan: Plan, method: Method) -> dict[Metric, AbResult]:
    start = microseconds(plan.started)
    users = outcomes.by(["user_id", "version"], _lists.experiment == plan.id)
    lately = _lists.time.between(start - int(_DAYS_BEFORE * DAY), start)
    before = lately & _lists.user_id.is_not(None)
    if plan.placement:
        before &= _lists.placement == plan.placement
    earlier = outcomes.by(["user_id"], before, until=start).set_index("user_id")
    earlier = earlier.reindex(users["user_id"], fill_value=0.0).set_axis(users.index)
    # What a user clicked beyond the usual rate, since that is what moves a ratio.
    usual = earlier["clicks"].sum() / max(earlier["impressions"].sum(), 1)
    earlier["clicks"] -= usual * earlier["impressions"]

    def result(metric: Metric) -> AbResult:
        table = _measured(users, metric).assign(covariate=earlier[metric])
        arms = {f"version {v}": table[users["version"] == v] for v in plan.versions}
        return compare_arms(method, arms, plan.shares, plan.users, plan.worth_finding)

    return {metric: result(metric) for metric in METRIC_NAMES}


def _of_teams(outcomes: Outcomes, plan: Plan, method: Method) -> dict[Metric, AbResult]:
    chosen = _lists.experiment == plan.id
    users = outcomes.shown(["user_id"], chosen).set_index("user_id")
    credits, teams = outcomes.by_team(chosen), {}
    for team, version in enumerate(plan.versions):
        own = credits[credits["team"] == str(team)].set_index("user_id")[list(OUTCOMES)]
        own = own.reindex(users.index, fill_value=0.0)
        teams[f"version {version}"] = own.assign(impressions=users["impressions"] / 2)
    return {
        metric: compare_teams(
            method,
            {name: _measured(own, metric) for name, own in teams.items()},
            plan.users,
            plan.worth_finding,
        )
        for metric in METRIC_NAMES
    }


def _measured(users: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    per = users["impressions"] if metric == "clicks" else 1.0
    return pd.DataFrame({"total": users[metric], "per": per})
