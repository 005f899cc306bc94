"""`llm-rerank`: an LLM reorders another recommender's best candidates. The rest of its ranking follows unchanged."""

import json
import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ....datasets import InputError, Query, TrainingData
from ....datasets.model import LONGEST_ATTRIBUTE
from ....datasets.reasoning import without_reasoning
from ...base import Prediction, Ranking, Usage, total_usage
from ...llm.asking import ask_at_most_twice
from ...llm.messages import Reply
from ...llm.options import shares_of
from ...llm.scripts import Ask, Script
from ...llm.service import Call
from ...members import HasMembers, Member, preset_layer
from .base import ChatSystem
from .orders import Order, order_schema, read_order
from .settings import RERANK_PRESETS, RerankSettings

_ATTRIBUTES = 6
"""How many of an item's attributes a list shows."""
_TOKENS_AROUND_AN_ORDER, _TOKENS_PER_CANDIDATE = 64, 8
"""Enough tokens for the numbers as JSON with a line for each, or as the input of Bedrock's tool."""
_REMINDER = 'Write only {"ranking": [...]} with the numbers of the candidates, and no other word.'


class _Points(NamedTuple):
    of_candidates: Sequence[float] = ()
    """Each candidate's points. Empty, or equal for all, where no answer was read."""
    usage: Usage = Usage()
    """How many answers were asked for, and how many of them could not be read."""


class Reranker(HasMembers[RerankSettings], ChatSystem[RerankSettings]):
    tasks = ("recommend",)
    settings_type = RerankSettings
    presets = RERANK_PRESETS
    version = 3

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        return [*super().preset_layers(preset, dataset, changes), preset_layer(preset, dataset)]

    def __init__(self, settings: RerankSettings) -> None:
        super().__init__(settings)
        self._base = Member.of(settings.base, settings.member_preset)
        self.ranking_depth = self._base.system.ranking_depth
        self._set_members([self._base])

    def prepare(self, data: TrainingData) -> None:
        super().prepare(data)
        settings = self.settings
        can_score = self._probabilities == "text"
        if settings.method == "likelihood" and not can_score:
            raise InputError(
                f"{settings.llm} cannot give a title's likelihood. Use a local model, or --set method=list."
            )
        self._by_likelihood = can_score and settings.method != "list"
        self._items = {item.id: item for item in data.catalogue}
        self._fit_members(data, self.context)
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
        candidates = [[id for id in ranking.items[:size] if id in self._items] for ranking in ranked]
        outcomes = self._run([score(query, ids) for query, ids in zip(queries, candidates, strict=True)])
        predictions: list[Prediction] = []
        for (items, usage), ids, outcome in zip(ranked, candidates, outcomes, strict=True):
            points = outcome.result.of_candidates
            order = sorted(range(len(points)), key=lambda place: -points[place])
            successors = {ids[place]: ids[best] for place, best in enumerate(order)}
            reordered = [successors.get(id, id) for id in items]
            usage = total_usage([usage, outcome.usage, outcome.result.usage])
            predictions.append(Ranking(reordered, details={"replies": outcome.replies}, usage=usage))
        return predictions

    def _likelihoods(self, query: Query, candidates: Sequence[str]) -> Script[_Points]:
        """The prompt does not list the candidates, so their order cannot matter. A closing quote ends each title."""
        if len(candidates) < 2:
            return _Points()
        llm, options = self.settings.llm, tuple(f'"{self.titles[id]}"' for id in candidates)
        request = self._request(llm, tuple(self.render("likelihood", turns=self.shown_turns(query))))
        shares = yield Ask("likelihood", Call(llm, request._replace(options=options), options[0]), shares_of)
        return _Points(shares or (), Usage(answers=1, unread_answers=int(shares is None)))

    def _borda_counts(self, query: Query, candidates: Sequence[str]) -> Script[_Points]:
        """In each reply, a candidate gets a point for every one that it is ahead of. Those left out share the rest."""
        size = len(candidates)
        if size < 2:
            return _Points()
        points, unread = [0.0] * size, 0
        rng = random.Random(f"{self.context.seed} {query.id}")
        for _ in range(self.settings.shuffles):
            shown = rng.sample(range(size), size)
            order = yield from self._order(query, [candidates[place] for place in shown])
            if order is None:
                unread += 1
                continue
            for number, place in enumerate(shown, start=1):
                points[place] += size - 1 - order.index(number) if number in order else (size - 1 - len(order)) / 2
        return _Points(points, Usage(answers=self.settings.shuffles, unread_answers=unread))

    def _order(self, query: Query, ids: Sequence[str]) -> Script[Order | None]:
        """The model's order of the candidates, which it is shown as they stand in `ids`."""
        messages = self.render("rerank", turns=self.shown_turns(query), candidates=[*map(self._described, ids)])
        schema = order_schema(len(ids)) if self.settings.constrained else None
        request = self._short_request(messages, _TOKENS_AROUND_AN_ORDER + _TOKENS_PER_CANDIDATE * len(ids), schema)
        typical = json.dumps({"ranking": list(range(1, len(ids) + 1))})
        read = partial(self._read_order, ids=ids)
        return ask_at_most_twice("llm", Call(self.settings.llm, request, typical), read, _REMINDER)

    def _described(self, id: str) -> dict[str, Any]:
        item = self._items[id]
        return {
            "title": item.title,
            "attributes": [p for p in item.attributes if len(p.value) <= LONGEST_ATTRIBUTE][:_ATTRIBUTES],
        }

    def _read_order(self, reply: Reply, ids: Sequence[str]) -> Order | None:
        def numbers_of(title: str) -> list[int] | None:
            named = self.resolver.candidates(title)
            return [ids.index(id) + 1 for id in named if id in ids] if named else None

        return read_order(without_reasoning(reply.text).text, len(ids), numbers_of)
