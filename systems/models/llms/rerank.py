"""`llm-rerank`: an LLM reorders another recommender's best candidates. The rest of its ranking follows unchanged."""

import random
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ....datasets import InputError, Query, TrainingData
from ....datasets.model import LONGEST_ATTRIBUTE, TaskName
from ...base import Context, Prediction, Ranking, total_usage
from ...llm.scripts import Script
from ...llm.service import service_for
from ...members import Member, preset_layer
from ...stages import Stage
from .base import ChatSystem
from .settings import RERANK_PRESETS, RerankSettings

_ATTRIBUTES = 6
"""How many of an item's attributes a list shows."""


class Reranker(ChatSystem[RerankSettings]):
    tasks = ("recommend",)
    settings_type = RerankSettings
    presets = RERANK_PRESETS
    version = 2

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        return [*super().preset_layers(preset, dataset, changes), preset_layer(preset, dataset)]

    def __init__(self, settings: RerankSettings) -> None:
        super().__init__(settings)
        self._base = Member.of(settings.base, settings.member_preset)
        self.ranking_depth = self._base.system.ranking_depth
        self.is_live = self._base.system.is_live
        self.stored_runs = self._base.stored_runs

    @property
    def uses_hardware(self) -> bool:
        return super().uses_hardware or self._base.system.uses_hardware

    def check(self, data: TrainingData, task: TaskName) -> None:
        self._base.system.check(data, task)

    def llms(self) -> dict[str, str]:
        return super().llms() | self._base.named(self._base.system.llms())

    def backbones(self, task: TaskName) -> dict[str, str]:
        return self.llms() | self._base.named(self._base.system.backbones(task))

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        return self._base.stages(data, context)

    def revisions(self, context: Context) -> dict[str, str]:
        return super().revisions(context) | self._base.revisions(context)

    def prepare(self, data: TrainingData) -> None:
        super().prepare(data)
        settings = self.settings
        can_score = service_for(self.context).model(settings.llm).backend.gives_probabilities == "text"
        if settings.method == "likelihood" and not can_score:
            raise InputError(
                f"{settings.llm} cannot give a title's likelihood. Use a local model, or --set method=list."
            )
        self._by_likelihood = can_score and settings.method != "list"
        self._items = {item.id: item for item in data.catalogue}
        self._base.fit(data, self.context)
        self.notes += [f"{self._base.label}: {note}" for note in self._base.system.notes]
        how = "likelihood" if self._by_likelihood else f"asking for a list, in {settings.shuffles} random orders"
        self._note_once(
            f"It reorders {self._base.label}'s first {settings.candidates} items by {how}. Without a usable reply, "
            "their order stays."
        )

    def predict(self, queries: Sequence[Query]) -> list[Prediction]:
        """The items among the base's first places are reordered. A miss there stays where it is."""
        with self.context.stopwatch("candidates"):
            ranked = self._base.rank(queries)
        size = self.settings.candidates
        score = self._likelihoods if self._by_likelihood else self._borda_counts
        candidates = [[id for id in own.items[:size] if id in self._items] for own in ranked]
        outcomes = self._run([score(query, ids) for query, ids in zip(queries, candidates, strict=True)])
        predictions: list[Prediction] = []
        for (items, usage), ids, outcome in zip(ranked, candidates, outcomes, strict=True):
            order = sorted(range(len(outcome.result)), key=lambda place: -outcome.result[place])
            successors = {ids[place]: ids[best] for place, best in enumerate(order)}
            reordered = [successors.get(id, id) for id in items]
            usage = total_usage([usage, outcome.usage])
            predictions.append(Ranking(reordered, details={"replies": outcome.replies}, usage=usage))
        return predictions

    def _likelihoods(self, query: Query, candidates: Sequence[str]) -> Script[Sequence[float]]:
        """The prompt does not list the candidates, so their order cannot matter. A closing quote ends each title."""
        if len(candidates) < 2:
            return ()
        messages = self.render("likelihood", turns=self.shown_turns(query))
        options = [f'"{self.titles[id]}"' for id in candidates]
        shares = yield self._ask_among("likelihood", messages, options)
        return shares or ()

    def _borda_counts(self, query: Query, candidates: Sequence[str]) -> Script[Sequence[float]]:
        """In each reply, a candidate gets a point for every one that it is ahead of. Those left out share the rest."""
        points = [0.0] * len(candidates)
        rng = random.Random(f"{self.context.seed} {query.id}")
        for _ in range(self.settings.shuffles if len(candidates) > 1 else 0):
            shown = rng.sample(range(len(candidates)), len(candidates))
            ids = [candidates[place] for place in shown]
            messages = self.render("rerank", turns=self.shown_turns(query), candidates=[*map(self._described, ids)])
            chosen = yield self.ask(messages, partial(self._read_order, ids=ids))
            for number, place in enumerate(shown if chosen else ()):
                ahead_of = (
                    len(shown) - 1 - chosen.index(number) if number in chosen else (len(shown) - 1 - len(chosen)) / 2
                )
                points[place] += ahead_of
        return points

    def _described(self, id: str) -> dict[str, Any]:
        item = self._items[id]
        return {
            "title": item.title,
            "attributes": [p for p in item.attributes if len(p.value) <= LONGEST_ATTRIBUTE][:_ATTRIBUTES],
        }

    def _read_order(self, reply: str, ids: Sequence[str]) -> list[int] | None:
        """The places of the candidates that the reply names: by numbers in brackets, by titles, or by bare numbers."""
        numbers = [int(number) - 1 for number in re.findall(r"\[(\d{1,3})\]", reply)]
        if not numbers:
            named = (
                id
                for title in self.resolver.titles_in(reply)
                if not title.isdecimal()
                for id in self.resolver.candidates(title)
            )
            numbers = [ids.index(id) for id in named if id in ids]
        if not numbers:
            unnumbered = re.sub(r"(?m)^\s*\d+[.)]\s+(?=\d)", "", reply)
            numbers = [int(number) - 1 for number in re.findall(r"(?<![\w.])\d{1,3}(?!\w)", unnumbered)]
        return list(dict.fromkeys(number for number in numbers if 0 <= number < len(ids))) or None
