"""The way to every LLM: the reply cache, then the back end, within the command's budget."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from ...core.errors import Stopped, blaming
from ...core.reuse import REPLIES
from ...core.stages import Stage, StageCache
from ..base import Context
from ..hardware import Hardware
from ..progress import Progress
from .backends.address import LOCAL, parse, without_address
from .backends.base import Backend, BatchingBackend
from .backends.dispatch import Dispatcher, Undescribed
from .backends.local import Local
from .backends.registry import REGISTRY
from .budget import Budget
from .messages import Failure, Limits, Reply, Request
from .served import ServedModel

_REPLY = TypeAdapter(Reply)
UNKNOWN_VERSION = "unknown"
"""The version of a model that cannot be asked. No reply is stored under it."""


class Call(NamedTuple):
    llm: str
    """`BACKEND:MODEL`."""
    request: Request
    typical: str = ""
    """A reply of the usual form and length, which a dry run goes on with."""
    shares_exemplars: bool = True
    """Whether calls of its kind differ only in their last message. If not, they share only the first."""

    @property
    def route(self) -> "Route":
        return Route(self.llm, self.request.fields)


class Route(NamedTuple):
    """An LLM with the `request_fields` of its calls, by which a gateway may choose the model."""

    llm: str
    fields: str | None


class ConnectedModel:
    """One model behind its back end."""

    def __init__(self, llm: str, hardware: Hardware, limits: Limits, *, gives_up: bool = True) -> None:
        name, model, address = parse(llm)
        self._plugin = REGISTRY.find(name)
        with self._plugin.in_use(), blaming(f"The LLM back end {name}"):
            backend: Backend = (
                Local(model, hardware, limits) if name == LOCAL else self._plugin.cls(model, address, limits)
            )
            self.identity = ", ".join(filter(None, [backend.identity, self._plugin.source]))
            """With the name, all that decides who is asked. For a plug-in that includes its code."""
        self.backend, self.name = backend, [name, model]
        self.can_change = type(backend).describe is not Backend.describe
        title = f"{name}:{model}" if model else name
        self._sender = (
            backend if isinstance(backend, BatchingBackend) else Dispatcher(title, backend, limits, gives_up=gives_up)
        )

    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """Yield each request's index and outcome as soon as it is known."""
        with self._plugin.in_use():
            yield from self._sender.complete(requests, budget)

    def describe(self, fields: str | None) -> Mapping[str, str]:
        """What the service says of the model, for a request with these `request_fields`."""
        assert isinstance(self._sender, Dispatcher)
        with self._plugin.in_use():
            return self._sender.describe(fields)


class Service:
    """The way to all LLMs. One serves all runs of a command, so they share loaded models and the budget."""

    def __init__(
        self,
        limits: Limits | None = None,
        hardware: Hardware | None = None,
        cache: StageCache | None = None,
        command_id: str | None = None,
    ) -> None:
        """`command_id` is the same in all of a command's workers."""
        self._one_off_version = f"undescribed-{(command_id or uuid4().hex)[:12]}"
        self.limits, self._hardware, self._cache = limits or Limits(), hardware or Hardware(), cache or StageCache()
        self.budget = Budget(self.limits.max_calls, self.limits.max_tokens)
        self._models: dict[str, ConnectedModel] = {}
        self._versions: dict[Route, str | Exception] = {}
        self._served: dict[Route, ServedModel] = {}
        self.caching = True
        """Whether replies are cached. If not, every call is made, and nothing is stored."""
        self.under_load = False

    def put_under_load(self, clients: int) -> None:
        """From now on, stream replies, try nothing again, and be ready for this many threads that call at once."""
        self.under_load, self.caching = True, False
        self.limits = self.limits._replace(retries=0, concurrency=clients)
        for llm, model in list(self._models.items()):
            if isinstance(model.backend, BatchingBackend):
                model.backend.limits = self.limits
            else:
                self._models[llm] = ConnectedModel(llm, self._hardware, self.limits, gives_up=False)

    def model(self, llm: str) -> ConnectedModel:
        """The model that `BACKEND:MODEL` names. Raises `InputError` if there is no such back end."""
        if llm not in self._models:
            self._models[llm] = ConnectedModel(llm, self._hardware, self.limits)
        return self._models[llm]

    def version(self, route: Route) -> str:
        """A name for the model that the service has now, or empty if it cannot say. The service is asked once.

        If it does not answer, the name is this command's own, so nothing that another has stored is used. If it
        refuses, no stored run has the name that is returned, and `complete` raises the cause.
        """
        model = self.model(route.llm)
        if not model.can_change:
            return ""
        if route not in self._versions:
            who = [*model.name, model.identity, route.fields]
            self._served[route] = ServedModel(partial(model.describe, route.fields), who, self._cache)
            try:
                self._versions[route] = self._identify(self._served[route])
            except Undescribed:
                self._versions[route] = self._one_off_version
                del self._served[route]
            except Exception as error:
                self._versions[route] = error
        version = self._versions[route]
        return version if isinstance(version, str) else UNKNOWN_VERSION

    def is_undescribed(self, route: Route) -> bool:
        """Whether the service gave no answer when it was asked for its model."""
        return self.version(route) == self._one_off_version

    def _identify(self, served: ServedModel) -> str:
        return served.identify().name

    def complete(self, calls: Sequence[Call], progress: Progress, what: str) -> list[Reply | Failure]:
        """Each call's outcome. Equal calls are made once. A reply is stored as it arrives, and a failure is not."""
        entries = [self._entry(call) for call in calls]
        outcomes: dict[str, Reply | Failure] = {}
        new: dict[str, dict[str, tuple[Stage, Call]]] = {}
        for entry, call in zip(entries, calls, strict=True):
            if reply := self._recall(entry):
                outcomes[entry.key] = reply
            else:
                new.setdefault(call.llm, {})[entry.key] = entry, call
        for llm, wanted in new.items():
            outcomes |= self._ask(llm, list(wanted.values()), progress, what)
        return [outcomes[entry.key] for entry in entries]

    def _ask(
        self, llm: str, wanted: Sequence[tuple[Stage, Call]], progress: Progress, what: str
    ) -> dict[str, Reply | Failure]:
        outcomes = {}
        requests = [call.request for _, call in wanted]
        if not self.caching:  # the calls are being timed, and probes would add to that
            requests = [request._replace(stream=self.under_load, check_length=False) for request in requests]
        arriving = self.model(llm).complete(requests, self.budget)
        for _, (index, outcome) in zip(progress.track(wanted, what), arriving, strict=True):
            entry = wanted[index][0]
            outcomes[entry.key] = outcome
            if isinstance(outcome, Reply) and self.caching:
                self._cache.keep(entry, outcome._asdict())
        if self.caching:
            self._require_same_model([pair for pair in wanted if isinstance(outcomes[pair[0].key], Reply)])
        return outcomes

    def _require_same_model(self, answered: Sequence[tuple[Stage, Call]]) -> None:
        """Raises `Stopped`, and forgets these replies, if the model was changed while they came in."""
        for route in self._served.keys() & {call.route for _, call in answered}:
            if self._served[route].has_changed():
                for entry, _ in answered:
                    self._cache.keep(entry, None)
                self._versions[route] = changed = Stopped(
                    f"The model behind {without_address(route.llm)} was changed during the run. Run it again."
                )
                raise changed

    def _entry(self, call: Call) -> Stage:
        model = self.model(call.llm)
        version = self.version(call.route) if self.caching else ""
        if isinstance(error := self._versions.get(call.route), Exception):
            raise error
        return Stage(REPLIES, 3, {"llm": [*model.name, model.identity, version], **call.request._asdict()})

    def _recall(self, entry: Stage) -> Reply | None:
        try:
            return _REPLY.validate_python(self._cache.recall(entry)) if self.caching else None
        except ValidationError:
            return None


def service_for(context: Context) -> Service:
    """The command's service or, for a context that was made outside a command, a new one."""
    return context.llm if isinstance(context.llm, Service) else Service(None, context.hardware, context.cache)
