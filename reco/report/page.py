"""The report: one HTML file without scripts, that loads nothing. Its charts are inline SVG."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from reco.evaluation.estimates import UNKNOWN
from reco.evaluation.leaderboard import K
from reco.experiments.analysis import AbResult
from reco.report import ab_views
from reco.report.summary import Summary
from reco.report.text import number
from reco.report.views import SPLITS


class PastRun(NamedTuple):
    time: datetime
    outcome: str
    quality: dict[str, float]
    """NDCG on that run's test part, by role."""


class Sample(NamedTuple):
    liked: str
    slots: list[tuple[str, str]]
    """Each item with its reason."""


@dataclass(frozen=True)
class Axis:
    """From zero to a little over the largest value."""

    top: float
    start: float
    end: float

    @classmethod
    def of(cls, values: Iterable[float], start: float, end: float) -> "Axis":
        return cls(1.08 * max(filter(isfinite, values), default=0) or 1, start, end)

    def __call__(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * value / self.top, 1)

    @property
    def ticks(self) -> list[float]:
        steps = (step * 10.0**power for power in range(-6, 2) for step in (1, 2, 5))
        step = next(step for step in steps if self.top / step <= 6)
        return [round(n * step, 6) for n in range(int(self.top / step) + 1)]


def html_page(
    summary: Summary, past: list[PastRun], live: AbResult | None, samples: list[Sample]
) -> str:
    return _template("report.html").render(
        _about(summary),
        alone=False,
        past=past,
        experiments=[one for one in (live, summary.ab) if one],
        samples=samples,
        splits=SPLITS,
        words=ab_views,
    )


def charts(summary: Summary) -> dict[str, str]:
    """As SVG files, by name."""
    about = _about(summary)
    macros = _template("charts.html").make_module(about | {"alone": True})
    shown = {"leaderboard": about["ranked"], "accuracy_against_diversity": about["varied"]}
    return {name: str(getattr(macros, name)()) for name, entries in shown.items() if entries}


def _about(summary: Summary) -> dict[str, Any]:
    diversity = f"diversity_at_{K}"
    ranked = [entry for entry in summary.leaderboard if isfinite(entry.quality.value)]
    return {
        "run": summary,
        "ranked": ranked,
        "varied": [one for one in ranked if isfinite(one.metrics.get(diversity, UNKNOWN).value)],
        "diversity": diversity,
        "k": K,
        "axis": Axis.of,
    }


@cache
def _template(name: str) -> Template:
    pages = Environment(
        loader=PackageLoader("reco.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"], pages.tests["finite"] = number, isfinite
    return pages.get_template(name)
