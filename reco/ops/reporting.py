"""What the report shows besides a run's own results: earlier runs, the live test, and lists."""

from contextlib import suppress

from reco.errors import InputError
from reco.ops.feedback import existing_store
from reco.ops.journal import Journal
from reco.ops.live_tests import LiveTests
from reco.ops.registry import Registry
from reco.ops.settings import Settings
from reco.recommender.recommender import Recommender
from reco.report.page import Sample, html_page
from reco.report.summary import Summary

_PAST_RUNS, _SAMPLES, _SHOWN = 60, 3, 5


def report_page(summary: Summary, registry: Registry, settings: Settings) -> str:
    live, samples = None, list[Sample]()
    if existing_store(registry.project, settings):
        tests = LiveTests(registry, settings)
        live = tests.result(test) if (test := tests.latest()) else None
    with suppress(InputError):  # Its files may be gone.
        samples = _samples(registry.load(registry.version(summary.champion or "champion")))
    past = Journal(registry.project, registry.name).past_runs(_PAST_RUNS)
    return html_page(summary, past, live, samples)


def _samples(model: Recommender) -> list[Sample]:
    """A report gets passed around, so it shows made-up visitors who like one item each."""
    found = []
    for item, title in model.questions(_SAMPLES).itertuples(index=False):
        lists = model.recommend(history=[item], k=_SHOWN, explain=True)
        names = [
            title or id
            for title, id in zip(model.titles(lists["item"]), lists["item"], strict=True)
        ]
        found.append(
            Sample(
                title if isinstance(title, str) else item,
                list(zip(names, lists["reason"], strict=True)),
            )
        )
    return found
