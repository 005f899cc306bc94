"""`http` as the harness sees it."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jmespath

from ....datasets import InputError, Query, TrainingData
from ....datasets.common.errors import Stopped
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, EMPTY_PREDICTIONS, Context, Prediction, System, Usage
from ...llm.backends.errors import CallError
from ...llm.backends.retrying import FAILURES_IN_A_ROW, retrying
from ...llm.service import service_for
from ...reuse import SERVICE_REPLIES
from ...stages import Stage
from . import shapes
from .client import Answer, Client, read_headers
from .settings import HTTPSettings

_NO_ANSWER = 200
"""The status of a reply that came, and holds no answer."""
_MEND_THE_MAPPING = "Map the request and the reply with --set request=... and --set reply=..."


class HTTP(System[HTTPSettings]):
    tasks = ("recommend", "respond", "extract")
    settings_type = HTTPSettings

    def __init__(self, settings: HTTPSettings) -> None:
        super().__init__(settings)
        self.is_live, self.recommender_only = settings.version is None, not settings.seeker_turns
        self.ranking_depth = settings.depth
        self._answered, self._failures = False, 0
        self._lock = threading.Lock()

    def services(self) -> Sequence[str]:
        return [self.settings.url]

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {"service": self.settings.url}

    def check(self, data: TrainingData, task: TaskName) -> None:
        read_headers(self.settings.headers_from)

    def fit(self, data: TrainingData, context: Context) -> None:
        self._context, self._service = context, service_for(context)
        self._client = Client(self.settings.url, self.settings.headers_from)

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
        return predictions

    def _predict(self, query: Query, stop: threading.Event, timing: str) -> Prediction:
        settings, context = self.settings, self._context
        default = shapes.default_request(query, context.task, settings.depth or DEFAULT_DEPTH, context.seed)
        body = jmespath.search(settings.request, default)
        entry = Stage(SERVICE_REPLIES, 1, {"url": settings.url, "version": settings.version, "request": body})
        is_kept = settings.version is not None and self._service.caching
        attempts = 0

        def attempt() -> Answer:
            nonlocal attempts
            attempts += 1
            return self._client.post(body, self._service.limits.timeout)

        stored = context.cache.recall(entry) if is_kept else None
        try:
            if stored is None:
                self._reserve()
            answer = Answer(*stored) if stored else retrying(self._service.limits.retries, stop)(attempt)
            found = self._read(answer)
        except CallError as error:
            self._observe(error)
            usage = Usage(calls=attempts, errors=attempts, unanswered=1)
            return replace(EMPTY_PREDICTIONS[context.task], details={"error": str(error)}, usage=usage)
        self._answered, self._failures = True, 0
        if is_kept and stored is None:
            context.cache.keep(entry, answer)
        calls = max(attempts, 1)
        usage = Usage(answer.seconds, calls, timing=[timing], errors=calls - 1, first_token=answer.first_event or 0.0)
        return replace(found, usage=usage)

    def _read(self, answer: Answer) -> Prediction:
        task = self._context.task
        try:
            return shapes.prediction(answer.values, self.settings.reply or shapes.ANSWERS[task], task)
        except ValueError as error:
            raise CallError(str(error).rstrip("."), _NO_ANSWER) from error

    def _reserve(self) -> None:
        with self._lock:
            if not self._service.budget.reserve(0):
                raise Stopped(f"The next call would pass --max-calls {self._service.limits.max_calls}.")

    def _observe(self, error: CallError) -> None:
        """Raise an error if no other example would fare better."""
        said = f"{self.settings.url}: {str(error).rstrip('.')}."
        self._failures += 1
        if self._service.under_load:
            return
        if error.status in (401, 403):
            raise InputError(f"{said} Check the headers in {self.settings.headers_from}.")
        if (
            not self._answered
            and error.status is not None
            and (error.status in (404, 405) or 300 <= error.status < 400)
        ):
            raise InputError(f"{said} Check the address. It must take POST, and no redirect is followed.")
        if not self._answered and error.status == _NO_ANSWER and not self.settings.max_unanswered:
            raise InputError(f"{said} {_MEND_THE_MAPPING}")
        if not self._answered and error.status is None and not self.settings.max_unanswered:
            raise Stopped(f"{said} Run it again once the service is up.")
        if self._failures >= FAILURES_IN_A_ROW:
            remedy = "Run it again once the service is up." if error.transient else _MEND_THE_MAPPING
            raise Stopped(f"{self._failures} examples in a row got no answer. {said} {remedy}")
