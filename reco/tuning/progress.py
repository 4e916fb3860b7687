"""A bar for the budget, where a person is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share that is done."""
    console = Console(stderr=True)
    # In a notebook without ipywidgets, rich would warn at every step.
    watched = find_spec("ipywidgets") if console.is_jupyter else console.is_terminal
    with Progress(
        console=console, transient=True, disable=not watched, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
