"""What the LLM extractors share: the filter table, fixed exemplars, prompts and replies."""

import json
import random
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ....datasets import Filter, InputError, Query, TrainingData, filter_examples
from ....datasets.filters import grouped
from ....datasets.model import TaskName
from ....datasets.values import EXCLUDES, in_words, normal_filters, read_value
from ...base import Context, Extraction
from ...llm.scripts import Ask, Script
from ...llm.service import Call
from ...llm.structure import Schema
from ...llm.system import TemplatedSystem
from ...llm.templates import Variables
from ...neural.hub import revision
from . import replies
from .clear import clearest_first, with_offers_shown
from .embedding import Embedder
from .offers import Offers
from .order import in_order_of_mention
from .schemas import Schemas, with_reasoning
from .settings import PRESETS, SMALL_SIZES, ExtractorSettings

E = TypeVar("E", bound=ExtractorSettings)


Extracted = tuple[Sequence[Filter], Mapping[str, Any]]
"""The filters, and details to store with them."""


class Extractor(TemplatedSystem[E]):
    tasks = ("extract",)
    presets = PRESETS
    version = 7
    prompts_folder = Path(__file__).with_name("prompts")

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        layers = super().preset_layers(preset, dataset, changes)
        if preset != "small":
            return layers
        llm = next(layer["llm"] for layer in (changes, *reversed(layers)) if "llm" in layer)
        sizes = SMALL_SIZES.get(str(llm).strip(), {})
        return [*layers, {key: value for key, value in sizes.items() if key in cls.settings_type.model_fields}]

    @abstractmethod
    def make_exemplars(self, data: TrainingData) -> None: ...

    @abstractmethod
    def extract(self, query: Query) -> Script[Extracted]: ...

    @property
    def needs_exemplars(self) -> bool:
        return True

    def check(self, data: TrainingData, task: TaskName) -> None:
        if self.needs_exemplars and not data.train:
            raise InputError("it needs labelled dialogues to take exemplars from. Add a train file.")

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {**self.llms(), "encoder": self.settings.encoder}

    def revisions(self, context: Context) -> dict[str, str]:
        encoder, prefix = self.settings.encoder, self.settings.encoder_prefix
        return {**super().revisions(context), encoder: revision(encoder)} | ({"prefix": prefix} if prefix else {})

    def prepare(self, data: TrainingData) -> None:
        settings = self.settings
        self.space = data.space
        self.embed = Embedder(settings.encoder, settings.encoder_prefix, self.context)
        self.pool = filter_examples(data.train)
        """The clearest first, and equally clear ones in the seed's order. The first ones are the fixed exemplars."""
        random.Random(self.context.seed).shuffle(self.pool)
        labelled = [pair for example in self.pool for pair in example.answer.filters]
        seen = grouped(labelled)
        self._offers = Offers(data.space, [*labelled, *(pair for item in data.catalogue for pair in item.attributes)])
        self.pool.sort(key=lambda example: clearest_first(example, data.space, self._offers))
        self.pool = with_offers_shown(self.pool, data.space)
        self._meanings = {key.name: key.meaning or key.name for key in data.space.keys}
        self.keys = {key.name: replace(key, decimal=".") for key in data.space.keys}
        """The keys for reading replies. The prompts ask for a decimal point, whichever mark the shop's files have."""
        # Labels that never rule a value out list the others in its place, and so should the model.
        exclusions = not self.pool or any(value.startswith(EXCLUDES) for values in seen.values() for value in values)
        self.schemas = Schemas(data.space, exclusions=exclusions)
        self.templates.shared |= {
            "exclusions": exclusions,
            "offered": [self._meanings[name] for name in data.space.accepting_offers],
            "in_words": self._in_words,
            "space": data.space,
            "words": self._meanings,
            "examples": {
                key.name: self.embed.representatives([*key.values, *seen.get(key.name, [])], settings.open_values)
                for key in data.space.keys
                if key.is_free_text
            },
        }
        self.make_exemplars(data)

    def script(self, query: Query) -> Script[Extraction]:
        filters, details = yield from self.extract(query)
        return Extraction(grouped(filters), details=details)

    def ask_template(
        self,
        template: str,
        exemplars: Sequence[Variables],
        asked: Variables,
        read: Callable[[str], Any],
        typical: Variables,
        llm: str | None = None,
        schema: Schema | None = None,
    ) -> Ask:
        """A call by one of the templates.

        `typical` holds the variables of a likely answer, for dry runs. `schema` is that of a reply in JSON; any other
        ends with its closing tag. Reasoning steps get twice the tokens.
        """
        llm, reasoning = llm or self.settings.llm, bool(self.templates.shared.get("reasoning"))
        messages = self.templates.messages(template, [*map(self._shown, exemplars)], self._shown(asked))
        request = self._request(llm, messages, "</response>", 2 if reasoning else 1)
        if schema and self.settings.constrained:
            request = request._replace(schema=json.dumps(with_reasoning(schema) if reasoning else schema))
        answer = self.templates.block(template, "answer", self._shown({**asked, **typical}))
        return Ask(template, Call(llm, request, answer), lambda reply: read(reply.text))

    def _shown(self, case: Variables) -> Variables:
        """The case as a prompt has it."""
        shown = dict(case)
        if "filters" in shown:
            requests = " ".join(turn.text for turn in shown.get("turns", ()) if turn.speaker == "seeker")
            shown["filters"] = in_order_of_mention(shown["filters"], shown.get("text") or requests, self._meanings)
        if "turns" in shown and self.settings.assistant_turns == "questions":
            shown["turns"] = self._offers.shortened(shown["turns"])
        return shown

    def _in_words(self, pairs: Sequence[Filter]) -> str:
        """One key's values as a phrase: `8gb or 16gb`, or `not rinsa and not norvik`."""
        values = [(pair.value, self.keys.get(pair.key)) for pair in pairs]
        conjunction = " and " if all(read_value(*value).excluded for value in values) else " or "
        return conjunction.join(in_words(*value) for value in values)

    def read_filters(self, reply: str) -> Sequence[Filter] | None:
        filters = replies.filters(reply, self.space)
        return filters and normal_filters(filters, self.keys)

    def plain_text(self, template: str, case: Variables) -> str:
        """What the template's `plain` block writes for a labelled case."""
        return replies.text(self.templates.block(template, "plain", self._shown(case))) or ""
