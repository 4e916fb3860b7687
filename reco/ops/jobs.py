"""The jobs under way in a folder, by the ids of their outermost flow runs.

Each holds a lock on a file of its own. A file that nobody holds is of a job that was cut short.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from filelock import FileLock, Timeout

from reco.ops.project import Project

current_job: ContextVar[str | None] = ContextVar("job", default=None)


@contextmanager
def under_way(project: Project, job: str) -> Iterator[None]:
    """The file stays after a failure too, since a server that was away has heard of no end."""
    note = project.create() / "jobs" / job
    with FileLock(note.with_suffix(".lock")):
        note.touch()
        token = current_job.set(job)
        try:
            yield
        finally:
            current_job.reset(token)
        note.unlink()
    note.with_suffix(".lock").unlink(missing_ok=True)


def cut_short(project: Project) -> Iterator[str]:
    """Each is forgotten when the caller asks for the next, and so has dealt with it."""
    for note in project.state.glob("jobs/*-*"):
        if not note.suffix:
            with suppress(Timeout):
                with FileLock(note.with_suffix(".lock"), blocking=False):
                    if note.exists():
                        yield note.name
                        note.unlink()
                note.with_suffix(".lock").unlink(missing_ok=True)
