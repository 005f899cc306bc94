"""The web application: the `http` system's protocol for each model, a health check, and the page."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...core.errors import InputError
from ...core.libraries import own_version
from ..config.serving_options import ServeArguments
from .answers import Answerer, Reply
from .batching import Batcher
from .questions import Question, read_question

PATHS = ("/", "/v2")
"""Of the first model and of the second. A run keeps `v2` in its address, where it would hide most other words."""
_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_JSON = "application/json"
_LOG = logging.getLogger("uvicorn.error")


def application(models: Sequence[Answerer], options: ServeArguments, worker: Executor) -> Starlette:
    """`worker` has the one thread that calls the models, so the health check is answered while they are busy."""
    routes, about = [], []
    for model, path in zip(models, PATHS, strict=False):
        batcher = Batcher(model.answer, options.batch_size, worker)
        routes.append(Route(path, _endpoint(batcher, options.max_bytes), methods=["POST"]))
        about.append({"name": model.name, "folder": model.folder_name, "tasks": model.tasks, "path": path})
    status = {"status": "ok", "version": own_version(), "models": about}

    async def health(request: Request) -> Response:
        return _json(status)

    async def page(request: Request) -> Response:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    async def refusal(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        return _json({"error": error.detail}, error.status_code)

    return Starlette(
        routes=[*routes, Route("/", page), Route("/health", health), Mount("/page", StaticFiles(directory=_PAGE))],
        exception_handlers={HTTPException: refusal},
    )


def _endpoint(batcher: Batcher[Question, Reply], max_bytes: int) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        body = await _body(request, max_bytes)
        try:
            return _json(await asyncio.wrap_future(batcher.ask(read_question(body))))
        except InputError as error:
            raise HTTPException(400, str(error)) from None
        except Exception:  # its message could hold a setting, or a path
            _LOG.exception("The model failed on a request.")
            raise HTTPException(500, "The model failed on this request. The server's log has the cause.") from None

    return answer


async def _body(request: Request, max_bytes: int) -> bytes:
    """Only JSON is taken, as a browser lets any other site post the types of a form."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
        raise HTTPException(415, f"Send the header `Content-Type: {_JSON}`.")
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > max_bytes:
                raise HTTPException(413, f"The request is larger than the {max_bytes:,} bytes of --max-bytes.")
    except ClientDisconnect:
        raise HTTPException(400, "The request broke off.") from None
    return bytes(body)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type=_JSON)
