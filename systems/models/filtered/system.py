"""`filtered` as the harness sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from ....datasets import InputError, Query, TrainingData
from ....datasets.files.fields import value_texts
from ....datasets.filters import expand, grouped
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, Context, Extraction, Ranking, Settings, total_usage
from ...llm.settings import LLM
from ...members import HasMembers, Member, preset_layer

_RANKED_AT_ONCE = 500_000
"""Items in all of the base's rankings that are held at one time."""


class FilteredSettings(Settings):
    extractor: str = "mentions"
    base: str = "hybrid"
    """Both are named as tables label them, as in `pearl [exemplars=5]` or `file.py:Class`."""
    llm: LLM | None = None
    """The model of either, if it prompts one. By default that is its preset's."""
    depth: int = Field(default=10_000, ge=DEFAULT_DEPTH)
    """How many items the base is asked to rank, unless it has a depth of its own."""
    member_preset: str = "small"


class Filtered(HasMembers[FilteredSettings]):
    tasks = ("recommend",)
    settings_type = FilteredSettings
    presets = {"small": {}}
    demo = "demo-laptops-typed"

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        return [preset_layer(preset, dataset)]

    def __init__(self, settings: FilteredSettings) -> None:
        super().__init__(settings)
        self._extractor = Member.of(settings.extractor, settings.member_preset, extracts=True, llm=settings.llm)
        self._base = Member.of(settings.base, settings.member_preset, llm=settings.llm)
        self._set_members([self._extractor, self._base])
        base = self._base.system
        self.ranking_depth, self.recommender_only = base.ranking_depth, base.recommender_only
        base.ranking_depth = base.ranking_depth or settings.depth

    def check(self, data: TrainingData, task: TaskName) -> None:
        if not data.space.keys:
            raise InputError(f"it needs filter keys. Add a filters file, or try it on --datasets {self.demo}.")
        if data.space.by_name.keys().isdisjoint(pair.key for item in data.catalogue for pair in item.attributes):
            raise InputError(
                "no item has an attribute that is a filter key. Name the items file's columns as the keys."
            )
        super().check(data, task)

    def backbones(self, task: TaskName) -> dict[str, str]:
        """The role `llm` keeps runs with two models apart, as rows of their own."""
        return super().backbones(task) | ({"llm": self.settings.llm} if self.settings.llm and self.llms() else {})

    def fit(self, data: TrainingData, context: Context) -> None:
        from .shelf import Shelf

        self._context, self._shelf = context, Shelf(data)
        self._at_once = max(_RANKED_AT_ONCE // min(self.settings.depth, len(data.catalogue)), 1)
        self._fit_members(data, context)

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        with self._context.stopwatch("extraction"):
            extractions = self._extractions(queries)
        predictions = []
        for start in range(0, len(queries), self._at_once):
            with self._context.stopwatch("candidates"):
                rankings = self._base.rank(queries[start : start + self._at_once])
            for ranked, extraction in zip(rankings, extractions[start:], strict=False):
                extracted = expand({key: value_texts(value) for key, value in extraction.filters.items()})
                filters = self._shelf.usable(extracted)
                items = self._shelf.fitting_first(ranked.items, filters, self.ranking_depth or DEFAULT_DEPTH)
                usage = total_usage([extraction.usage, ranked.usage])
                predictions.append(Ranking(items, details={"filters": grouped(filters)}, usage=usage))
        self._take_notes()
        return predictions

    def _extractions(self, queries: Sequence[Query]) -> list[Extraction]:
        """The extractor is asked as `--every-turn` asks it, and not at all before the customer has spoken."""
        asked = {}
        for place, query in enumerate(queries):
            if ends := [at + 1 for at, turn in enumerate(query.turns) if turn.speaker == "seeker"]:
                asked[place] = Query(query.dialogue, query.turns[: ends[-1]], "recommender")
        answers = dict(zip(asked, self._extractor.extract([*asked.values()]), strict=True)) if asked else {}
        return [answers.get(place, Extraction({})) for place in range(len(queries))]
