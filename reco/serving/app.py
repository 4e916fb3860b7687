"""The routes."""

import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import to_json
from sqlalchemy.exc import SQLAlchemyError

from reco.errors import InputError
from reco.serving import messages as m
from reco.serving.guard import Guard
from reco.serving.pages import page
from reco.serving.service import NotReadyError, Service

log = logging.getLogger("reco")

Count = Annotated[int, Query(ge=1, le=m.LONGEST_LIST)]
Text = Annotated[str, Query(max_length=256)]

_MOST_PROBLEMS = 5


def create_app(service: Service, key: str | None = None, **options: Any) -> FastAPI:
    app = FastAPI(
        title="reco", version=version("reco-flows"), docs_url=None, redoc_url=None, **options
    )
    app.add_middleware(
        Guard, key=key, hosts=service.settings.serving.hosts, metrics=service.metrics
    )
    for kind in (RequestValidationError, InputError, NotReadyError, SQLAlchemyError):
        app.add_exception_handler(kind, _refuse)
    for add_routes in (_lists, _feedback, _browsing, _operations):
        add_routes(app.router, service)
    return app


class _Work:
    """Threads for one kind of route, so that a slow write never holds up a list."""

    def __init__(self, threads: int) -> None:
        self._limiter = CapacityLimiter(threads)

    async def __call__(self, job: Callable[[], Any]) -> Response:
        return _json(await to_thread.run_sync(job, limiter=self._limiter))


def _lists(routes: APIRouter, service: Service) -> None:
    work = _Work(2)  # More would only take turns at the interpreter's lock.
    local = service.store.engine.dialect.name == "sqlite"

    async def answer(ask: m.Ask) -> Response:
        # The hop to a thread costs more than a plain list, and reading SQLite never waits.
        if local and not (ask.explain or ask.require):
            return _json(service.recommend(ask))
        return await work(lambda: service.recommend(ask))

    @routes.post("/v1/recommend", response_model=m.Answer)
    async def recommend(ask: m.Ask) -> Response:
        """A list for a user or a visitor. It is logged under its `request_id`."""
        return await answer(ask)

    @routes.post("/v1/similar", response_model=m.Answer)
    async def similar(ask: m.SimilarAsk) -> Response:
        """The list for an item's page. With a `user`, what they have taken is left out."""
        return await answer(ask)

    @routes.post("/v1/predict", response_model=m.Ratings)
    async def predict(pairs: m.Pairs) -> Response:
        """The ratings that a user would give, if the champion predicts ratings."""
        return await work(lambda: service.predict(pairs))


def _feedback(routes: APIRouter, service: Service) -> None:
    work = _Work(4)

    @routes.post("/v1/events", response_model=m.Receipt)
    async def events(batch: m.Events) -> Response:
        """Stores what people did, all of it or none. It counts in their next list."""
        return await work(lambda: service.add_events(batch.events))

    @routes.post("/v1/items")
    async def items(news: m.CatalogueNews) -> Response:
        """Changes, withdraws or adds items. It counts in the next list."""
        return await work(lambda: {"changed": service.change_items(news.items)})


def _browsing(routes: APIRouter, service: Service) -> None:
    work = _Work(2)

    @routes.get("/v1/questions", response_model=m.Items)
    async def questions(k: Count = 10) -> Response:
        """Popular and varied items to ask a new user about. The answers are their `history`."""
        return await work(lambda: service.questions(k))

    @routes.get("/v1/search", response_model=m.Items)
    async def search(q: Text = "", k: Count = 10) -> Response:
        """Items by id, or by the beginnings of words in their titles."""
        return await work(lambda: service.search(q, k))

    @routes.post("/v1/preview", response_model=m.Answer)
    async def preview(ask: m.Preview) -> Response:
        """The champion's or the challenger's list. Nothing is explored, and nothing logged."""
        return await work(lambda: service.preview(ask, ask.alias))

    @routes.get("/v1/history")
    async def history(user: Annotated[m.Id, Query()], k: Count = 20) -> Response:
        """A user's items, the latest first."""
        return await work(lambda: {"items": service.history(user, k)})

    @routes.get("/v1/status")
    async def status() -> Response:
        """The versions, the placements, some users to try, and any trouble."""
        return await work(service.status)

    @routes.get("/metrics")
    def metrics() -> Response:
        """For Prometheus."""
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)


def _operations(routes: APIRouter, service: Service) -> None:
    @routes.get("/healthz")
    async def healthz() -> Response:
        """Whether the process answers."""
        return _json({"alive": True})

    @routes.get("/readyz")
    async def readyz() -> Response:
        """Whether a model is loaded. Until then the status is 503."""
        ready = "champion" in service.aliases
        return _json({"ready": ready}, 200 if ready else 503)

    @routes.get("/", include_in_schema=False)
    async def explorer() -> Response:
        return page("explorer")

    @routes.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return page("reference")


async def _refuse(request: Request, error: Exception) -> Response:
    """The answer never repeats the request's body, nor what a library said of the database."""
    if isinstance(error, RequestValidationError):
        problems = [_in_words(problem) for problem in error.errors()[:_MOST_PROBLEMS]]
        if "json" not in request.headers.get("content-type", "") and request.method == "POST":
            return _json({"detail": "Send JSON, with `Content-Type: application/json`."}, 415)
        return _json({"detail": " ".join(problems)}, 422)
    if isinstance(error, SQLAlchemyError):
        log.warning("The event store is away (%s)", type(error).__name__)
        return _json({"detail": "The event store is away. Send this again later."}, 503)
    return _json({"detail": str(error)[:2000]}, 422 if isinstance(error, InputError) else 503)


def _in_words(problem: dict[str, Any]) -> str:
    steps = [str(step)[:60] for step in problem["loc"][1:] if "[" not in str(step)]
    name = ".".join(steps) if problem["type"] != "json_invalid" else ""
    said = f"{name or 'The body'}: {problem['msg'].removeprefix('Value error, ')}."
    return said.encode(errors="replace").decode()


def _json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")
