"""A stand-in for the way to LLMs, which counts calls and makes none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...core.stages import Stage, StageCache
from ..hardware import Hardware
from ..progress import Progress
from .messages import SHORTEST_REPLY, Failure, Limits, Message, Reply, estimate_tokens
from .served import ServedModel
from .service import UNKNOWN_VERSION, Call, Service


@dataclass
class Work:
    """The tokens that a local model would compute. It reads the start that prompts share only once."""

    read: int = 0
    written: int = 0
    _starts: set[tuple[Message, ...]] = field(default_factory=set)

    def add(self, call: Call, written: int) -> None:
        request = call.request
        start = request.messages[: -1 if call.shares_exemplars else 1]
        known = request._replace(messages=start).estimated_tokens if start in self._starts else 0
        self._starts.add(start)
        self.read += request.estimated_tokens - known + sum(map(estimate_tokens, request.options))
        self.written += 0 if request.options else written


class DryRunService(Service):
    """Counts what would be sent, and sends nothing."""

    def __init__(self, limits: Limits, hardware: Hardware, cache: StageCache, command_id: str | None = None) -> None:
        super().__init__(limits, hardware, cache, command_id)
        self.planned: dict[str, Reply] = {}
        """The replies that stand in, by cache key, so that a call that two runs share counts once."""
        self.work: dict[str, Work] = {}
        """The tokens to compute, by LLM."""

    def _identify(self, served: ServedModel) -> str:
        """The model is taken to be the one that the last command saw."""
        version = served.last_seen()
        return version.name if version else UNKNOWN_VERSION

    def _ask(
        self, llm: str, wanted: Sequence[tuple[Stage, Call]], progress: Progress, what: str
    ) -> dict[str, Reply | Failure]:
        for entry, call in wanted:
            request, typical = call.request, call.typical
            written = estimate_tokens(typical) or min(request.max_tokens, request.answer_tokens or SHORTEST_REPLY)
            if entry.key not in self.planned:
                self.work.setdefault(llm, Work()).add(call, written)
            self.planned[entry.key] = Reply(typical, False, request.estimated_tokens, written)
        return {entry.key: self.planned[entry.key] for entry, _ in wanted}
