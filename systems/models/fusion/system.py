"""`fusion` as the harness sees it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ....core.digest import digest
from ....datasets import InputError, Query, TrainingData
from ....datasets.batches import ordered_batches
from ....datasets.examples import recommender_examples
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, Context, Ranking, Settings, total_usage
from ...members import HasMembers, Member, Ranked, preset_layer

_STORED = "run:"
_AT_ONCE = 256


class FusionSettings(Settings):
    members: str = "hybrid + kbrd"
    """Systems with `+` between them. `run:LABEL` stands for stored runs of the validation split and the scored one."""
    member_preset: str = "small"


class Fusion(HasMembers[FusionSettings]):
    tasks = ("recommend",)
    settings_type = FusionSettings
    presets = {"small": {}}
    version = 2

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        return [preset_layer(preset, dataset)]

    def __init__(self, settings: FusionSettings) -> None:
        super().__init__(settings)
        specs = list(dict.fromkeys(part.strip() for part in re.findall(r"(?:\[[^\]]*\]|[^+,])+", settings.members)))
        if len(specs) < 2:
            raise InputError("fusion needs two members or more, as in --set members=hybrid+vricr.")
        members = [Member.of(spec, settings.member_preset) for spec in specs if not spec.startswith(_STORED)]
        self._runs = [spec.removeprefix(_STORED).strip() for spec in specs if spec.startswith(_STORED)]
        self._set_members(members, self._runs)
        self.recommender_only = bool(self._runs) or any(member.system.recommender_only for member in self._members)

    def check(self, data: TrainingData, task: TaskName) -> None:
        if not recommender_examples(data.valid, "recommend"):
            raise InputError("it needs validation dialogues to fit its weights on. Add a valid file.")
        super().check(data, task)

    def revisions(self, context: Context) -> dict[str, str]:
        stored = {_STORED + label: _stored(context).fingerprint(label) for label in self._runs}
        return super().revisions(context) | stored

    def fit(self, data: TrainingData, context: Context) -> None:
        self._context = context
        self._fit_members(data, context)
        learned = context.cache.learned("fusion's weights", lambda: self._learn(data))
        self._weights, self._half_of, self._of_other_half = learned["all"], learned["half"], learned["other half"]
        labels = [*(member.label for member in self._members), *self._runs]
        shares = ", ".join(f"{label} {weight:.2f}" for label, weight in zip(labels, self._weights, strict=False))
        turns = learned["turns"]
        self.note(f"The weights for new items, fitted on {turns:,} validation turns, are: {shares}.", context)

    def _learn(self, data: TrainingData) -> dict[str, Any]:
        """The weights from all the validation dialogues, and those from each half of them."""
        from . import weights

        held_out = recommender_examples(data.valid, "recommend")
        half_of = {_opening(Query(each.id, each.turns)): number % 2 for number, each in enumerate(data.valid)}
        halves: tuple[list[weights.Case], ...] = ([], [])
        batches = ordered_batches([example.query for example in held_out], _AT_ONCE)
        for places in self._context.progress.track(batches, "fusion: validation"):
            batch = [held_out[place] for place in places]
            for example, lists in zip(batch, self._lists([example.query for example in batch]), strict=True):
                candidates = weights.candidates([ranked.items for ranked in lists], example.query.items)
                halves[half_of[_opening(example.query)]].append((candidates, example.targets))

        def fitted(cases: list[weights.Case]) -> list[float]:
            return list(map(float, weights.fitted_weights(cases, len(self._members) + len(self._runs))))

        whole, of_other_half = fitted([*halves[0], *halves[1]]), [fitted(cases) for cases in reversed(halves)]
        return {"all": whole, "half": half_of, "other half": of_other_half, "turns": len(held_out)}

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        import numpy as np

        from . import weights

        predictions = []
        for query, lists in zip(queries, self._lists(queries), strict=True):
            candidates = weights.candidates([ranked.items for ranked in lists], query.items)
            # A validation dialogue is ranked with the weights of the other half, which have not seen its targets.
            half = self._half_of.get(_opening(query))
            items = weights.fused(candidates, np.array(self._weights if half is None else self._of_other_half[half]))
            predictions.append(Ranking(items[:DEFAULT_DEPTH], usage=total_usage([ranked.usage for ranked in lists])))
        return predictions

    def _lists(self, queries: Sequence[Query]) -> list[tuple[Ranked, ...]]:
        """For each query, every member's ranking."""
        ranked = [member.rank(queries) for member in self._members]
        ranked += [[Ranked(items) for items in _stored(self._context).rankings(label, queries)] for label in self._runs]
        return list(zip(*ranked, strict=True))


def _opening(query: Query) -> str:
    """What tells a query's dialogue from one of the same id in another split."""
    return digest(query.dialogue, query.turns[:1])


def _stored(context: Context) -> Any:
    if context.stored is None:
        raise InputError("Stored runs can be fused only by `bench run`.")
    return context.stored
