"""All that a run found, and its form in JSON."""

from typing import Any

from pydantic import BaseModel

from reco.data.findings import Findings
from reco.data.profile import Profile, SplitProfile
from reco.evaluation.estimates import Estimate
from reco.evaluation.evidence import Evidence
from reco.evaluation.gate import Decision
from reco.evaluation.leaderboard import Candidate
from reco.experiments.analysis import AbResult
from reco.report.ab_views import ab_document


class Check(BaseModel):
    name: str
    passed: bool
    message: str = ""
    """What is wrong and what to do about it."""
    waivable: bool = False
    """Whether it failed for a change that may be meant."""
    waived: bool = False


class Validation(BaseModel):
    source: str
    profile: Profile
    findings: Findings
    checks: list[Check] = []
    rejected_file: str | None = None
    exported: str | None = None
    """The fingerprint of the data without the event store's."""

    @property
    def problems(self) -> list[str]:
        return [check.message for check in self.checks if not (check.passed or check.waived)]

    def document(self) -> dict[str, Any]:
        return {
            "ok": not self.problems,
            **dict(self.profile),
            **dict(self.findings),
            **self.model_dump(exclude={"profile", "findings"}),
        }


class PlacementResult(BaseModel):
    """The champion's recipe under a placement's rules, on the test part."""

    metrics: dict[str, Estimate] = {}
    error: str | None = None


class Summary(BaseModel):
    name: str
    """The registered model's."""
    synthetic: bool
    data: Validation
    split: SplitProfile
    leaderboard: list[Candidate]
    evidence: Evidence
    decision: Decision
    champion: str | None
    stability: Estimate | None
    """The share of a list that a new champion has in common with the former one."""
    ab: AbResult
    placements: dict[str, PlacementResult] = {}
    run_id: str
    """In MLflow."""
    report: str = ""
    comparison: str | None = None
    """The candidates side by side, if MLflow is a server."""

    def document(self) -> dict[str, Any]:
        leaderboard = [_row(candidate) for candidate in self.leaderboard]
        return {
            **dict(self),
            "data": self.data.document(),
            "leaderboard": leaderboard,
            "ab": ab_document(self.ab),
        }


def flat_metrics(candidate: Candidate) -> dict[str, float]:
    """The names that the leaderboard and MLflow share."""
    flat = {"fit_seconds": candidate.fit_seconds, "evaluate_seconds": candidate.evaluate_seconds}
    for name, estimate in candidate.metrics.items():
        flat |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return flat


def _row(candidate: Candidate) -> dict[str, Any]:
    return {
        "model": candidate.name,
        "ndcg_at_10": candidate.quality.value,
        **flat_metrics(candidate),
        "users": candidate.users,
        "settings": candidate.model,
        "error": candidate.error,
    }
