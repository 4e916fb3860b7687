"""Monitoring, and what a breach sets off."""

from prefect.events import emit_event

from reco.flows.alerts import notify
from reco.flows.orchestration import log, publish, stage, step
from reco.flows.whole import pipeline
from reco.ops import monitoring
from reco.ops.journal import Journal
from reco.ops.project import Project
from reco.ops.registry import Registry
from reco.ops.run import Run
from reco.ops.settings import Settings
from reco.report.monitoring import Monitoring, monitoring_view


@stage
def monitor(settings: Settings | None = None) -> Monitoring:
    """A breach emits the event `reco.monitor.breach`, and notifies and retrains if so set."""
    settings = settings or Settings.read()
    found = measure(settings)
    try:
        if found.breaches:
            raise_alarm(settings, found)
    finally:  # A dead webhook must not keep a stale model in service.
        if found.breaches and settings.monitor.retrain:
            found.retrained = Run(pipeline(settings)).summary.decision.outcome
    return found


@step("measure drift and quality")
def measure(settings: Settings) -> Monitoring:
    log.info("Measuring")
    found = monitoring.monitor(Registry(Project(), settings.registered_name), settings)
    Journal(Project(), settings.registered_name).log_monitoring(found)
    publish("monitoring", "Drift and live quality", monitoring_view(found))
    return found


@step("raise the alarm")
def raise_alarm(settings: Settings, found: Monitoring) -> None:
    name = settings.registered_name
    resource = {"prefect.resource.id": f"reco.model.{name}"}
    emit_event("reco.monitor.breach", resource, payload={"breaches": found.breaches})
    notify(settings, f"reco: '{name}' needs a look", found.in_words)
