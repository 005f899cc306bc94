"""The way to every LLM: the reply cache, then the back end, within the command's budget."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..hardware import Hardware
from ..progress import Progress
from ..reuse import REPLIES
from ..stages import Stage, StageCache
from .address import parse
from .base import Backend, Failure, Limits, Reply, Request, estimate_tokens
from .bedrock import Bedrock
from .budget import Budget
from .local import Local
from .openai_compatible import OpenAICompatible
from .prompt_length import was_cut

_REPLY = TypeAdapter(Reply)


class Call(NamedTuple):
    llm: str
    """`BACKEND:MODEL`."""
    request: Request
    typical: str = ""
    """A reply of the usual form and length, which a dry run goes on with."""


class Service:
    """One serves all runs of a command, so they share loaded models and the budget."""

    def __init__(
        self, limits: Limits | None = None, hardware: Hardware | None = None, cache: StageCache | None = None
    ) -> None:
        self._limits, self._hardware, self._cache = limits or Limits(), hardware or Hardware(), cache or StageCache()
        self._budget = Budget(self._limits.max_calls, self._limits.max_tokens)
        self._backends: dict[str, Backend] = {}
        self.caching = True
        """Off, every call is made, and nothing is stored."""

    def backend(self, llm: str) -> Backend:
        if llm not in self._backends:
            kind, model, address = parse(llm)
            remote = Bedrock if kind == "bedrock" else OpenAICompatible
            self._backends[llm] = (
                Local(model, self._hardware, self._limits) if kind == "hf" else remote(model, address, self._limits)
            )
        return self._backends[llm]

    def complete(self, calls: Sequence[Call], progress: Progress, what: str) -> list[Reply | Failure]:
        """Equal calls are made once. Each reply is stored as it arrives; failures are not."""
        entries = [self._entry(call) for call in calls]
        outcomes: dict[str, Reply | Failure] = {}
        new: dict[str, dict[str, tuple[Stage, Call]]] = {}
        for entry, call in zip(entries, calls, strict=True):
            if (reply := self._recall(entry)) and not was_cut(call.request, reply):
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
        arriving = self.backend(llm).complete([call.request for _, call in wanted], self._budget)
        for _, (index, outcome) in zip(progress.track(wanted, what), arriving, strict=True):
            entry = wanted[index][0]
            outcomes[entry.key] = outcome
            if isinstance(outcome, Reply) and self.caching:
                self._cache.keep(entry, outcome._asdict())
        return outcomes

    def _entry(self, call: Call) -> Stage:
        spec = parse(call.llm)
        who = [spec.backend, spec.model, self.backend(call.llm).identity]
        return Stage(REPLIES, 2, {"llm": who, **call.request._replace(check_length=True)._asdict()})

    def _recall(self, entry: Stage) -> Reply | None:
        try:
            return _REPLY.validate_python(self._cache.recall(entry)) if self.caching else None
        except ValidationError:
            return None


class Rehearsal(Service):
    """Counts what would be sent, and sends nothing."""

    def __init__(self, limits: Limits, hardware: Hardware, cache: StageCache) -> None:
        super().__init__(limits, hardware, cache)
        self.planned: dict[str, Reply] = {}
        """By cache key, so that a call that two runs share counts once."""

    def _ask(
        self, llm: str, wanted: Sequence[tuple[Stage, Call]], progress: Progress, what: str
    ) -> dict[str, Reply | Failure]:
        for entry, (_, request, typical) in wanted:
            self.planned[entry.key] = Reply(typical, False, request.estimated_tokens, estimate_tokens(typical))
        return {entry.key: self.planned[entry.key] for entry, _ in wanted}
