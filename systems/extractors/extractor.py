"""What the LLM extractors share: the filter table, fixed exemplars, curation and bookkeeping."""

import random
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ...datasets import Filter, InputError, Query, TrainingData, filter_examples
from ...datasets.filters import grouped
from ...datasets.model import Task
from ..base import Context, Extraction, System
from ..llm.base import Message, Request
from ..llm.service import Call
from ..neural.hub import revision
from . import replies
from .agents import Ask, Script, play
from .embedding import Embedder
from .settings import OTHER_REPLY_TOKENS, PRESET_LLMS, PRESETS, ExtractorSettings
from .templates import Templates, Variables

E = TypeVar("E", bound=ExtractorSettings)
T = TypeVar("T")

Found = tuple[Sequence[Filter], Mapping[str, Any]]
"""The filters, and details to store with them."""


class Extractor(System[E]):
    tasks = ("extract",)
    presets = PRESETS
    version = 2

    def __init__(self, settings: E) -> None:
        super().__init__(settings)
        self.templates = Templates(settings.prompts)

    @abstractmethod
    def prepare(self, data: TrainingData) -> None:
        """Make the exemplars."""

    @abstractmethod
    def extract(self, query: Query) -> Script[Found]: ...

    @property
    def needs_exemplars(self) -> bool:
        return True

    def check(self, data: TrainingData, task: Task) -> None:
        if self.needs_exemplars and not data.train:
            raise InputError("it needs labelled dialogues to take exemplars from. Add a train file.")

    def llms(self) -> dict[str, str]:
        return {"llm": self.settings.llm}

    @property
    def uses_hardware(self) -> bool:
        return any(llm.lower().startswith("hf:") for llm in self.llms().values())

    def backbones(self, task: Task) -> dict[str, str]:
        return {**self.llms(), "encoder": self.settings.encoder}

    def revisions(self, context: Context) -> dict[str, str]:
        who = {llm: context.llm.backend(llm).identity for llm in self.llms().values()}
        return {**who, self.settings.encoder: revision(self.settings.encoder), "prompts": self.templates.fingerprint}

    def fit(self, data: TrainingData, context: Context) -> None:
        settings = self.settings
        self.context, self.space = context, data.space
        self.embed = Embedder(settings.encoder, settings.encoder_instruction, context)
        self.pool = filter_examples(data.train)
        """In the seed's order: the first ones are the fixed exemplars."""
        random.Random(context.seed).shuffle(self.pool)
        seen = grouped(pair for example in self.pool for pair in example.answer.filters)
        self.templates.shared |= {
            "space": data.space,
            "words": {key.name: key.meaning or key.name for key in data.space.keys},
            "examples": {
                key.name: self.embed.representatives(seen.get(key.name, []), settings.open_values)
                for key in data.space.keys
                if key.open
            },
        }
        for llm in dict.fromkeys(self.llms().values()):
            for caveat in context.llm.backend(llm).caveats:
                self.note(caveat, context)
        if not settings.check_prompt_length:
            self.note("It was not checked that the server read the whole of each prompt.", context)
        self.prepare(data)

    def predict(self, queries: Sequence[Query]) -> list[Extraction]:
        return [
            Extraction(grouped(outcome.result[0]), outcome.usage, {**outcome.result[1], "replies": outcome.replies})
            for outcome in play([self.extract(query) for query in queries], self.context)
        ]

    def ask(
        self,
        template: str,
        exemplars: Sequence[Variables],
        asked: Variables,
        read: Callable[[str], Any],
        typical: Variables,
        llm: str | None = None,
    ) -> Ask:
        """`typical` holds the variables of a likely answer, for dry runs."""
        llm = llm or self.settings.llm
        request = self._request(llm, self.templates.messages(template, exemplars, asked))
        answer = self.templates.block(template, "answer", {**asked, **typical})
        return Ask(template, Call(llm, request, answer), read)

    def _request(self, llm: str, messages: tuple[Message, ...]) -> Request:
        settings = self.settings
        flexible = settings.reply_tokens is None and llm not in PRESET_LLMS
        longest = settings.reply_tokens or settings.preset_reply_tokens
        if self.templates.shared.get("reasoning"):
            longest *= 2
        return Request(
            messages,
            OTHER_REPLY_TOKENS if flexible else longest,
            settings.temperature,
            self.context.seed,
            closing="</response>",
            flexible=flexible,
            effort=None if settings.reasoning_effort == "default" else settings.reasoning_effort,
            fields=settings.request_fields,
            check_length=settings.check_prompt_length,
        )

    def read_filters(self, reply: str) -> Sequence[Filter] | None:
        return replies.filters(reply, self.space)

    def curate(self, template: str, cases: Sequence[Variables]) -> list[str]:
        """A text for each labelled case: the template's `plain` block, or the LLM's version of it."""
        plain = [replies.text(self.templates.block(template, "plain", case)) or "" for case in cases]
        if self.settings.curation == "template":
            return plain

        def write(case: Variables, fallback: str) -> Script[str | None]:
            written: str | None = yield self.ask(template, [], case, replies.text, {"text": fallback})
            return written

        written = [outcome.result for outcome in play(list(map(write, cases, plain)), self.context)]
        if lost := written.count(None):
            self.note(f"{lost} of {len(cases)} replies to {template}.j2 were bad; the template stood in.", self.context)
        return [text or fallback for text, fallback in zip(written, plain, strict=True)]
