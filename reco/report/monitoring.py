"""What monitoring found, and how it is shown."""

from collections.abc import Iterator

from pydantic import BaseModel, computed_field
from rich.console import RenderableType, group

from reco.experiments.drift import Signal
from reco.report.text import heading, table, text


class Monitoring(BaseModel):
    champion: str
    timed: bool
    signals: list[Signal]
    retrained: str | None = None
    """The outcome of the run that a breach started."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def breaches(self) -> list[str]:
        return [signal.name for signal in self.signals if signal.breach]

    @property
    def in_words(self) -> str:
        lines = [
            f"{one.name}: {_figure(one.value)}"
            + (f", where {_figure(one.usual)} is usual." if one.usual == one.usual else ".")
            + f" {one.detail}".rstrip()
            for one in self.signals
            if one.breach
        ]
        if not lines:
            return "Nothing stands out."
        return "\n".join([*lines, "Check the site and the export. If they are sound, retrain."])


@group()
def monitoring_view(found: Monitoring) -> Iterator[RenderableType]:
    yield heading(f"Monitoring version {found.champion}")
    grid = table("signal", ">now", ">usual", "state", "note")
    for one in found.signals:
        state = text("breach", "bold red") if one.breach else ""
        grid.add_row(
            text(one.name), _figure(one.value), _figure(one.usual), state, text(one.detail)
        )
    yield grid
    if not found.timed:
        yield text("The events have no timestamps, so drift in them cannot be measured.", "yellow")
    yield text(found.in_words, "bold")
    if found.retrained:
        yield text(f"The pipeline was run: {found.retrained}")


def _figure(value: float) -> str:
    return "-" if value != value else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
