"""PEARL: contextualise the dialogue into a sentence, retrieve exemplars for it, and pick the filters."""

import random
from collections.abc import Sequence
from itertools import islice

from ....core.libraries import require_library
from ....datasets import Filter, Query, TrainingData
from ....datasets.filters import grouped, squeezed
from ....datasets.model import TaskName
from ...llm.scripts import Ask, Script
from ...llm.templates import Variables
from . import replies
from .extractor import Extracted, Extractor
from .sampling import FilterSampler
from .settings import PEARL_PRESETS, PearlSettings

_TIE_DECIMALS = 5


class PEARL(Extractor[PearlSettings]):
    settings_type = PearlSettings
    presets = PEARL_PRESETS

    def llms(self) -> dict[str, str]:
        s = self.settings
        by_role = {"contextualiser": s.contextualiser_llm, "picker": s.picker_llm, "generator": s.generator_llm}
        return {"llm": s.llm} | {role: llm for role, llm in by_role.items() if llm}

    def check(self, data: TrainingData, task: TaskName) -> None:
        super().check(data, task)
        if self.settings.selection == "nearest":
            require_library("torch", "its sentence encoder")

    def make_exemplars(self, data: TrainingData) -> None:
        settings = self.settings
        cases = [{"id": query.id, "turns": query.turns, "filters": answer.filters} for query, answer in self.pool]
        indexed = settings.use_pool and settings.selection != "fixed"
        cases = cases if indexed else cases[: max(settings.exemplars, settings.retrieved, 1)]
        sentences = self._curate("sentence", cases)
        curated: list[Variables] = [{**case, "text": text} for case, text in zip(cases, sentences, strict=True)]
        self.fixed, self.typical = curated[: settings.exemplars], curated[0]
        self.restated = self.fixed
        """The contextualiser's exemplars. A summariser sees the same dialogues, each with a summary."""
        if settings.contextualisation == "summary":
            summaries = self._curate("summary", self.fixed)
            self.restated = [{**case, "text": text} for case, text in zip(self.fixed, summaries, strict=True)]

        self.index = curated if settings.use_pool else []
        if settings.generated and settings.retrieved and settings.selection != "fixed":
            self.index = self.index + self._generate(data)
        if settings.selection == "nearest" and self.index:
            self.vectors = self.embed([exemplar["text"] for exemplar in self.index])

    def extract(self, query: Query) -> Script[Extracted]:
        template = "summarise" if self.settings.contextualisation == "summary" else "contextualise"
        typical = {"text": f"{self.typical['text']} {query.id}"}
        llm = self.settings.contextualiser_llm
        sentence = yield self.ask_template(template, self.restated, {"turns": query.turns}, replies.text, typical, llm)
        if sentence is None:
            return (), {"sentence": None, "exemplars": []}
        with self.context.stopwatch("retrieval"):
            exemplars = self._select(sentence)
        ask = self._pick(sentence, exemplars, self.typical["filters"], self.settings.picker_llm)
        filters = yield ask._replace(call=ask.call._replace(shares_exemplars=self.settings.selection == "fixed"))
        stored = [{"id": case["id"], "text": case["text"], "filters": grouped(case["filters"])} for case in exemplars]
        return filters or (), {"sentence": sentence, "exemplars": stored}

    def _curate(self, template: str, cases: Sequence[Variables]) -> list[str]:
        """A text for each labelled case: the template's `plain` block, or the LLM's version of it."""
        plain = [self.plain_text(template, case) for case in cases]
        if self.settings.curation == "template":
            return plain

        def write(case: Variables, fallback: str) -> Script[str | None]:
            written: str | None = yield self.ask_template(template, [], case, replies.text, {"text": fallback})
            return written

        written = [outcome.result for outcome in self._run(list(map(write, cases, plain)))]
        if lost := written.count(None):
            self.note(f"{lost} of {len(cases)} replies to {template}.j2 were bad; the template stood in.", self.context)
        return [text or fallback for text, fallback in zip(written, plain, strict=True)]

    def _select(self, sentence: str) -> list[Variables]:
        """With `nearest`, the closest exemplar comes last, next to the question."""
        count = min(self.settings.retrieved, len(self.index))
        if self.settings.selection == "fixed" or not count:
            return self.index[:count]
        if self.settings.selection == "random":
            return random.Random(f"{self.context.seed} {sentence}").sample(self.index, count)
        cosines = self.vectors @ self.embed([sentence])[0]
        # Rounded, so that equal sentences tie and keep their order whatever batch they were embedded in.
        return [self.index[place] for place in (-cosines.round(_TIE_DECIMALS)).argsort(kind="stable")[:count][::-1]]

    def _pick(self, sentence: str, exemplars: Sequence[Variables], typical: Sequence[Filter], llm: str | None) -> Ask:
        asked, schema = {"text": sentence}, self.schemas.filters()
        return self.ask_template("pick", exemplars, asked, self.read_filters, {"filters": typical}, llm, schema)

    def _generate(self, data: TrainingData) -> list[Variables]:
        """The sets are tried in one order for each seed, so a smaller `generated` is the start of a larger."""
        settings = self.settings
        sampler = FilterSampler(self.space, data.catalogue, [example.answer.filters for example in self.pool])
        sets = enumerate(islice(sampler.distinct(random.Random(self.context.seed)), settings.attempts))
        accepted: list[Variables] = []
        tried = 0
        while wave := list(islice(sets, settings.generated - len(accepted))):
            outcomes = self._run([self._round_trip(*numbered) for numbered in wave])
            accepted += [outcome.result for outcome in outcomes if outcome.result]
            tried += len(wave)
        note = f"{len(accepted)} of {tried} generated exemplars were accepted ({len(accepted) / max(tried, 1):.0%})"
        if not accepted:
            note += ", so this run is pearl-no-gen" if settings.use_pool else ", so the picker saw no exemplar"
        elif len(accepted) < settings.generated:
            note += f", short of the {settings.generated} asked for; `attempts` bounds the tries"
        self.note(f"{note}.", self.context)
        return accepted

    def _round_trip(self, number: int, sampled: Sequence[Filter]) -> Script[Variables | None]:
        """A query for the sampled filters, kept only if picking gives exactly those back.

        The main LLM picks here, so that `picker_llm` does not change which exemplars there are.
        """
        typical = {"text": f"{self.typical['text']} {number}"}
        llm = self.settings.generator_llm
        text = yield self.ask_template("generate", self.fixed, {"filters": sampled}, replies.text, typical, llm)
        if not text:
            return None
        picked = yield self._pick(text, self.fixed, (), self.settings.llm)
        if picked and _plain(picked) == _plain(sampled):
            return {"id": f"generated-{number}", "text": text, "filters": sampled}
        return None


def _plain(filters: Sequence[Filter]) -> set[tuple[str, str]]:
    return {(pair.key, squeezed(pair.value)) for pair in filters}
