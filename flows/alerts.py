"""Telling people, through the Prefect notification block that `notify` names."""

import os
from typing import Any

from prefect.blocks.core import Block

from reco.data.reading.location import scrubbed
from reco.errors import InputError
from reco.ops.settings import Settings

_FIRST_SETTINGS = "RECO_FIRST_SETTINGS"


def notify(settings: Settings, subject: str, body: str) -> None:
    if settings.notify:
        try:
            channel: Any = Block.load(settings.notify)
        except ValueError:
            message = f"Prefect has no block '{settings.notify}'. `notify` takes TYPE/NAME."
            raise InputError(message) from None
        channel.notify(body, subject)


def remember_whom_to_tell(settings: Settings) -> None:
    """For this process and its children, should `reco.toml` become unreadable."""
    os.environ[_FIRST_SETTINGS] = settings.model_dump_json(include={"name", "synthetic", "notify"})


def tell_of_failure(flow_name: str, cause: str) -> None:
    try:
        settings = Settings.read()
    except InputError:
        settings = Settings.model_validate_json(os.environ.get(_FIRST_SETTINGS, "{}"))
    job = flow_name.removeprefix("reco-")
    subject = f"reco: the job {job} of '{settings.registered_name}' failed"
    notify(settings, subject, f"{subject}. {scrubbed(cause)[:1000]}")
