"""A run's results as rich renderables, for the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType, group

from reco.data.profile import SplitProfile
from reco.evaluation.leaderboard import Candidate, K
from reco.report.ab_views import ab_view
from reco.report.data_views import data_view
from reco.report.summary import PlacementResult, Summary
from reco.report.text import heading, number, table, text

SPLITS = {
    "time": "at two cutoffs in time",
    "last_events": "by each user's last events, as cutoffs in time left too few users",
    "hashed": "by a hash of user and item, as the events have no order in time",
}
_OUTCOME_STYLES = {"promoted": "green", "refreshed": "green", "kept": "yellow", "unchanged": ""}


def summary_view(summary: Summary) -> RenderableType:
    return Group(
        data_view(summary.data, summary.synthetic),
        _split_view(summary.split),
        leaderboard_view(summary.leaderboard),
        decision_view(summary),
        _placements_view(summary.placements),
        ab_view(summary.ab),
    )


def decision_view(summary: Summary) -> RenderableType:
    decision, shared = summary.decision, ""
    if summary.stability:
        shared = f" Its lists share {number(summary.stability.value, '.0%')} with the former one's."
    return Group(
        heading("Decision: ") + text(decision.outcome, f"bold {_OUTCOME_STYLES[decision.outcome]}"),
        text(decision.reason),
        text(f"The champion is version {summary.champion} of '{summary.name}'.{shared}"),
    )


def _split_view(split: SplitProfile) -> RenderableType:
    return text(
        f"Split {SPLITS[split.method]}: {split.train:,} events to train, "
        f"{split.validation:,} to choose, {split.test:,} to test."
    )


@group()
def leaderboard_view(leaderboard: list[Candidate]) -> Iterator[RenderableType]:
    users = max((candidate.users for candidate in leaderboard), default=0)
    yield heading(f"Leaderboard: top {K} for {users:,} validation users")
    columns = {
        "recall": f"recall_at_{K}",
        "hit rate": f"hit_rate_at_{K}",
        "coverage": f"coverage_at_{K}",
    }
    if any("rmse" in candidate.metrics for candidate in leaderboard):
        columns["RMSE"] = "rmse"
    grid = table("model", ">NDCG", "95% interval", *(f">{name}" for name in columns), ">fit")
    for candidate in leaderboard:
        if not candidate.error:
            ndcg, metrics = candidate.quality, candidate.metrics
            grid.add_row(
                text(
                    f"{candidate.name}: {candidate.model.kind}"
                    if candidate.tuned
                    else candidate.name
                ),
                number(ndcg.value),
                f"{number(ndcg.low)} to {number(ndcg.high)}",
                *(
                    number(metrics[key].value, ".3f") if key in metrics else ""
                    for key in columns.values()
                ),
                f"{candidate.fit_seconds:.1f} s",
            )
    if grid.rows:
        yield grid
    for candidate in leaderboard:
        if candidate.error:
            yield text(f"{candidate.name} failed: {candidate.error}", "yellow")


@group()
def _placements_view(placements: dict[str, PlacementResult]) -> Iterator[RenderableType]:
    if not placements:
        return
    yield heading("Placements: the champion's recipe under their rules, on the test part")
    grid = table("placement", ">NDCG", ">coverage", ">diversity")
    for name, result in placements.items():
        if not result.error:
            grid.add_row(text(name), *(number(one.value, ".3f") for one in result.metrics.values()))
    yield grid
    for name, result in placements.items():
        if result.error:
            yield text(f"{name} cannot be served: {result.error}", "yellow")
