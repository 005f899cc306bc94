"""One call to a service: JSON in, and JSON or a stream of events out."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import urllib3

from ....datasets import InputError
from ...llm.backends.errors import CallError
from .events import Event, read_json, read_stream

_LARGEST_REPLY = 2**24
_MOST_CONNECTIONS = 1024


class Answer(NamedTuple):
    events: list[Event]
    """A reply that is no stream is one event."""
    seconds: float
    first_event: float | None


class Client:
    """Posts to one address. It follows no redirect, since that would take the headers elsewhere."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url, self._headers = url, headers
        self._pool = urllib3.PoolManager(maxsize=_MOST_CONNECTIONS, retries=False)

    def post(self, body: Any, timeout: float) -> Answer:
        """Make one call, all within `timeout` seconds. Raises `CallError`, whose message may hold secrets."""
        content = json.dumps(body).encode()
        headers = {"content-type": "application/json", **self._headers}
        started = time.perf_counter()
        try:
            response = self._pool.urlopen(
                "POST", self._url, body=content, headers=headers, timeout=timeout, preload_content=False, redirect=False
            )
            received, first = bytearray(), None
            for part in _parts(response, started + timeout):
                received += part
                if first is None and b"data:" in received[:4096]:
                    first = time.perf_counter() - started
        except urllib3.exceptions.HTTPError as error:
            raise CallError(_cause(error, timeout)) from None
        seconds, body = time.perf_counter() - started, bytes(received)
        if response.status >= 300:
            message = f"status {response.status}: {body.decode('utf-8-sig', errors='replace')}".rstrip(": ")
            raise CallError(message, response.status, response.headers.get("retry-after"))
        if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            return Answer(read_stream(body, response.status), seconds, first)
        return Answer(read_json(body, response.status), seconds, None)


def read_headers(variable: str) -> dict[str, str]:
    """The headers in an environment variable, by name in lower case. An error repeats nothing of its content."""
    text = os.environ.get(variable, "").strip()
    try:
        pairs = (
            json.loads(text).items()
            if text.startswith("{")
            else [line.split(":", 1) for line in text.splitlines() if line.strip()]
        )
        headers = {name.strip().lower(): str(value).strip() for name, value in pairs}
    except ValueError:
        headers = {"": ""}
    if not all(
        re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]*", value) for name, value in headers.items()
    ):
        raise InputError(
            f"{variable} must hold lines such as `Authorization: Bearer KEY`, or a JSON object of headers."
        )
    return headers


def _parts(response: Any, deadline: float) -> Iterator[bytes]:
    size = 0
    while part := response.read1(2**16, decode_content=True):
        size += len(part)
        if size > _LARGEST_REPLY or time.perf_counter() > deadline:
            response.close()
            if size > _LARGEST_REPLY:
                raise CallError(f"the reply is larger than the limit of {_LARGEST_REPLY // 2**20} MiB", 413)
            raise urllib3.exceptions.TimeoutError
        yield part
    response.release_conn()


def _cause(error: Exception, timeout: float) -> str:
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return f"no connection could be made ({error.__cause__ or error})"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return f"no reply within {timeout:g} s"
    return str(error)
