"""`http` as the harness sees it."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import jmespath

from ....core.characters import whole_characters
from ....core.errors import Stopped, listed
from ....core.plurals import counted
from ....core.reuse import SERVICE_REPLIES
from ....core.secrecy.hiding import secrets_in, stand_in, without_secrets
from ....core.secrecy.redaction import redacted, without_keys
from ....core.stages import Stage
from ....datasets import InputError, Query, TrainingData
from ....datasets.arguments import ArgumentMapping
from ....datasets.filters import squeezed
from ....datasets.model import TaskName
from ....datasets.titles.finder import ItemFinder
from ...base import DEFAULT_DEPTH, EMPTY_PREDICTIONS, Context, Prediction, Ranking, Response, System, Usage
from ...llm.backends.errors import CallError
from ...llm.backends.retrying import FAILURES_IN_A_ROW, retrying
from ...llm.service import service_for
from . import chat, shapes
from .client import Client, read_headers
from .events import Event
from .pieces import Piece
from .settings import HTTPSettings
from .tokens import token_counts

_NO_ANSWER = 200
"""The status of a reply that came, and holds no answer."""
_READ_OF_AN_ERROR, _SHOWN_OF_AN_ERROR = 2000, 200
_MEND_THE_MAPPING = "Map the request and the reply with --set request=... and --set reply=..."


class _Kept(NamedTuple):
    """What is kept of a reply. The rest may repeat the request and its headers."""

    pieces: Sequence[Piece]
    seconds: float
    first_event: float | None
    writes_masks: bool
    tokens: tuple[int, int]
    is_chat: bool


@contextmanager
def _as_no_answer() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise CallError(str(error).rstrip("."), _NO_ANSWER) from error


class HTTP(System[HTTPSettings]):
    tasks = ("recommend", "respond", "extract")
    settings_type = HTTPSettings

    def __init__(self, settings: HTTPSettings) -> None:
        super().__init__(settings)
        self.is_live, self.recommender_only = settings.version is None, not settings.seeker_turns
        self.ranking_depth = settings.depth
        self._answered, self._failures = False, 0
        self._lock = threading.Lock()
        self._tools: set[str] = set()
        self._without_call = 0
        self._other_tools: set[str] = set()
        self._arguments = ArgumentMapping(settings.arguments)
        self._other_arguments: set[str] = set()
        self._takes_chat = settings.request == "@" and settings.url.rstrip("/").endswith(chat.PATH)

    def services(self) -> Sequence[str]:
        return [self.settings.url]

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {"service": self.settings.url}

    def revisions(self, context: Context) -> dict[str, str]:
        """Headers can choose a model or a tenant, so a `version` holds only for the ones that it was run with."""
        if self.settings.version is None:
            return {}
        return {"headers": stand_in(json.dumps(read_headers(self.settings.headers_from), sort_keys=True))}

    def check(self, data: TrainingData, task: TaskName) -> None:
        read_headers(self.settings.headers_from)
        if self.settings.model and not self._takes_chat:
            raise InputError(f"The setting model is for an address that ends in {chat.PATH}, with no `request` set.")
        if self.settings.tool and self.settings.reply:
            raise InputError("The settings tool and reply each say where the filters are. Keep one of them.")

    def fit(self, data: TrainingData, context: Context) -> None:
        self._context, self._service = context, service_for(context)
        self._headers = read_headers(self.settings.headers_from)
        self._client = Client(self.settings.url, self._headers)
        self._secrets = [*self._headers.values(), *secrets_in(self.settings)]
        self._item_ids = {item.id for item in data.catalogue}
        self._keys = data.space.by_name
        self._path = self.settings.reply or shapes.ANSWERS[context.task]
        self._items, self._graph = ItemFinder(data), data.graph

    def predict(self, queries: Sequence[Query]) -> list[Prediction]:
        """The first call goes alone, so that a wrong address or key costs one request."""
        stop, width = threading.Event(), self._service.limits.concurrency
        alone = queries[:1] if len(queries) == 1 or not self._answered else []
        predictions = [self._predict(query, stop, "one at a time") for query in alone]
        timing = f"up to {width} concurrent" if width > 1 else "one at a time"
        if rest := queries[len(alone) :]:
            with ThreadPoolExecutor(width) as pool:
                try:
                    predictions += pool.map(lambda query: self._predict(query, stop, timing), rest)
                finally:
                    stop.set()
                    pool.shutdown(wait=False, cancel_futures=True)
        self.notes = [redacted(note, self._secrets) for note in self._on_calls()]
        return predictions

    def _on_calls(self) -> Iterator[str]:
        if self._without_call:
            answers, tool = counted(self._without_call, "answer"), self.settings.tool or "a tool"
            yield f"In {answers} the service did not call {tool}, which counts as giving no filter."
        if self._other_tools:
            yield f"In place of {self.settings.tool}, it called {listed(sorted(self._other_tools))}."
        yield from self._arguments.notes
        if self._other_arguments:
            names = listed(sorted(self._other_arguments))
            yield f"Not scored, since they are no filter keys: the tool's arguments {names}."

    def _predict(self, query: Query, stop: threading.Event, timing: str) -> Prediction:
        settings, context = self.settings, self._context
        default = shapes.default_request(
            query, context.task, settings.depth or DEFAULT_DEPTH, context.seed, self._graph
        )
        body = chat.request(default, settings.model) if self._takes_chat else jmespath.search(settings.request, default)
        sent = {"url": settings.url, "headers": self._headers, "request": body}
        read = {"path": self._path, "event": settings.event, "tool": settings.tool, "usage": settings.usage}
        entry = Stage(SERVICE_REPLIES, 4, sent | read | {"version": settings.version, "seed": context.seed})
        is_kept = settings.version is not None and self._service.caching
        attempts = 0

        def attempt() -> _Kept:
            nonlocal attempts
            attempts += 1
            answer = self._client.post(body, self._service.limits.timeout)
            is_chat = self._is_chat(answer.events)
            with _as_no_answer():
                if is_chat:
                    pieces = chat.pieces(answer.events, context.task, settings.tool)
                else:
                    pieces = shapes.pieces(answer.events, self._path, settings.event)
            values = without_keys([piece.value for piece in pieces], self._secrets, self._item_ids)
            pieces = [piece._replace(value=value) for piece, value in zip(pieces, values, strict=True)]
            writes_masks, tokens = (
                shapes.says_it_writes_masks(answer.events),
                token_counts(answer.events, settings.usage),
            )
            return _Kept(pieces, answer.seconds, answer.first_event, writes_masks, tokens, is_chat)

        stored = context.cache.recall(entry) if is_kept else None
        try:
            if stored is None:
                self._reserve()
            answer = _Kept(*stored) if stored else retrying(self._service.limits.retries, stop)(attempt)
            with _as_no_answer():
                pieces = [Piece(*piece) for piece in answer.pieces]
                if context.task == "extract":
                    pieces = self._called(pieces) if answer.is_chat else self._decoded(pieces)
                prediction = self._read(pieces)
        except CallError as error:
            cause = self._printable(error)
            self._observe(error, cause)
            usage = Usage(calls=attempts, errors=attempts, unanswered=1)
            return replace(EMPTY_PREDICTIONS[context.task], details={"error": cause}, usage=usage)
        self._answered, self._failures = True, 0
        if is_kept and stored is None:
            context.cache.keep(entry, answer)
        calls = max(attempts, 1)
        first_token = answer.first_event or 0.0
        usage = Usage(answer.seconds, calls, *answer.tokens, timing=[timing], errors=calls - 1, first_token=first_token)
        if answer.writes_masks and isinstance(prediction, Response):
            prediction = replace(prediction, writes_masks=True)
        return replace(prediction, usage=usage)

    def _is_chat(self, events: Sequence[Event]) -> bool:
        """Whether the reply is in OpenAI's layout, and no other place for the answer is set or found."""
        return not self.settings.reply and chat.is_completion(events) and not shapes.has_answer(events, self._path)

    def _called(self, calls: Sequence[Piece]) -> list[Piece]:
        """The filters of a message's tool calls. Raises `InputError` once the service has called two tools."""
        with self._lock:
            if calls[0].type == chat.NO_CALL:
                self._without_call += 1
                self._other_tools.update(calls[0].value)
                return [Piece(chat.NO_CALL, {})]
            self._tools |= {call.type for call in calls} - {chat.CONTENT}
            if len(self._tools) > 1:
                tools = redacted(listed(sorted(self._tools)), self._secrets)
                raise InputError(f"The service calls {tools}. Name the tool that takes the filters: --set tool=NAME.")
        filters = [shapes.filters_in_arguments([call.value], self._arguments) for call in calls]
        if calls[0].type != chat.CONTENT:
            filters = list(map(self._only_filter_keys, filters))
        if any(other != filters[0] for other in filters):
            raise ValueError("the reply calls the tool twice, with other arguments")
        return filters[:1]

    def _only_filter_keys(self, call: Piece) -> Piece:
        """An argument such as `limit` is no filter. A label that was logged from a call lacks it too."""
        if not isinstance(call.value, dict):
            return call
        filters = {name: value for name, value in call.value.items() if squeezed(name) in self._keys}
        with self._lock:
            self._other_arguments |= call.value.keys() - filters.keys()
        return call._replace(value=filters)

    def _decoded(self, pieces: list[Piece]) -> list[Piece]:
        """What `reply` finds is a call's arguments if it is text, or if `arguments` is set."""
        if not (isinstance(pieces[-1].value, str) or self.settings.arguments):
            return pieces
        arguments = shapes.filters_in_arguments([piece.value for piece in pieces], self._arguments)
        return [self._only_filter_keys(arguments)]

    def _read(self, pieces: Sequence[Piece]) -> Prediction:
        """A recommender may answer with a text, which is read as an LLM's reply is."""
        task = self._context.task
        is_reply = task == "recommend" and isinstance(pieces[-1].value, str)
        names = [piece.value for piece in pieces if piece.value]
        if is_reply and len(names) > 1 and self.settings.stream != "last" and self._are_items(names):
            return Ranking(titles=names)
        prediction = shapes.prediction(pieces, self._path, "respond" if is_reply else task, self.settings.stream)
        if is_reply and isinstance(prediction, Response):
            return Ranking(titles=self._items.resolver.titles_in(prediction.text), details={"reply": prediction.text})
        return prediction

    def _are_items(self, texts: Sequence[object]) -> bool:
        """Whether a stream has an item in each event, and not the parts of one text."""
        if not all(isinstance(text, str) and text[0].isalnum() and text.isprintable() for text in texts):
            return False
        known = {self._items.resolver.find(str(text)) for text in texts} - {None}
        return 2 * len(known) > len(texts)

    def _printable(self, error: CallError) -> str:
        message = whole_characters(str(error)[:_READ_OF_AN_ERROR])
        return " ".join(redacted(message, self._secrets).split())[:_SHOWN_OF_AN_ERROR]

    def _reserve(self) -> None:
        with self._lock:
            if not self._service.budget.reserve(0):
                raise Stopped(f"The next call would pass --max-calls {self._service.limits.max_calls}.")

    def _observe(self, error: CallError, cause: str) -> None:
        """Raise an error if no other example would fare better."""
        failure = f"{without_secrets(self.settings.url)}: {cause.rstrip('.')}."
        self._failures += 1
        if self._service.under_load:
            return
        if error.status in (401, 403):
            raise InputError(f"{failure} Check the headers in {self.settings.headers_from}.")
        if not self._answered and self._takes_chat and error.status in (400, 404, 422) and error.is_about("model"):
            raise InputError(f"{failure} Name the service's model with --set model=NAME.")
        if (
            not self._answered
            and error.status is not None
            and (error.status in (404, 405) or 300 <= error.status < 400)
        ):
            raise InputError(f"{failure} Check the address. It must take POST, and no redirect is followed.")
        if not self._answered and error.status == _NO_ANSWER and not self.settings.max_unanswered:
            raise InputError(f"{failure} {_MEND_THE_MAPPING}")
        if not self._answered and error.status is None and not self.settings.max_unanswered:
            raise Stopped(f"{failure} Run it again once the service is up.")
        if self._failures >= FAILURES_IN_A_ROW:
            remedy = "Run it again once the service is up." if error.transient else _MEND_THE_MAPPING
            raise Stopped(f"{self._failures} examples in a row got no answer. {failure} {remedy}")
