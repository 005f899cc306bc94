"""Systems inside another, as a reranker, a fusion or a simulated talk has them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from ..core.digest import digest
from ..core.errors import Unanswered
from ..core.secrecy.hiding import without_secrets
from ..core.stages import Stage
from ..datasets import InputError, Query, TitleResolver, TrainingData
from ..datasets.model import TaskName, for_extractor
from ..datasets.titles.resolver import is_miss, resolve_ranking
from .base import DEFAULT_DEPTH, Context, Extraction, Ranking, Response, S, System, Usage
from .llm.dry_run import DryRunService
from .presets import defaults, resolve
from .registry import find

P = TypeVar("P", Ranking, Response, Extraction)

_SPEC = re.compile(r"(?P<name>[^\[]+?)\s*(?:\[(?P<changes>.*)\])?")
_BETWEEN_CHANGES = re.compile(r",\s*(?=[\w.]+=)")


class Ranked(NamedTuple):
    items: Sequence[str]
    """Ids, and a miss in the place of each title that is unknown or repeated."""
    usage: Usage = Usage()


def preset_layer(preset: str, dataset: str) -> dict[str, str]:
    """The setting that gives the members their owner's preset."""
    return {"member_preset": f"{preset}/{dataset}".rstrip("/")}


class Member:
    """A system inside another. It has the same stages as when it runs alone, so it is trained only once."""

    def __init__(self, label: str, system: System[Any], *, extracts: bool = False) -> None:
        """With `extracts`, its task is `extract`, whatever its owner's is."""
        self.label, self.system, self._extracts = label, system, extracts

    @classmethod
    def of(cls, spec: str, preset: str, *, extracts: bool = False, llm: str | None = None) -> "Member":
        """A recommender or an extractor, named as tables label it: `hybrid`, `hybrid [width=64]` or `file.py:Class`.

        `preset` is as in `small` or `small/redial`. `llm` is the model of one that prompts a model and names none.
        """
        parts = _SPEC.fullmatch(spec.strip())
        pairs = [change.partition("=") for change in _BETWEEN_CHANGES.split(parts["changes"] or "")] if parts else []
        if not parts or any(key.strip() and not equals for key, equals, _ in pairs):
            how = "Write it as hybrid, or as hybrid [width=64, members=2]."
            raise InputError(f"'{without_secrets(spec)}' names no system. {how}")
        kind = find(parts["name"])
        if (task := "extract" if extracts else "recommend") not in kind.tasks:
            raise InputError(f"{parts['name']} does not {task}.")
        name, _, dataset = preset.partition("/")
        changes = {key.strip(): value.strip() for key, equals, value in pairs if equals}
        if llm and "llm" in defaults(kind):
            changes.setdefault("llm", llm)
        return cls(without_secrets(spec.strip()), kind(resolve(kind, name, dataset, changes)), extracts=extracts)

    def task(self, owners: TaskName) -> TaskName:
        return "extract" if self._extracts else owners

    def training_data(self, owners: TrainingData) -> TrainingData:
        """What it would learn from in a run of its own."""
        return for_extractor(owners) if self._extracts else owners

    def _context(self, owners: Context) -> Context:
        return replace(owners, task=self.task(owners.task))

    @property
    def stored_runs(self) -> Sequence[str]:
        """The labels of the stored runs that it ranks from, itself or through members of its own."""
        return self.system.stored_runs if isinstance(self.system, HasMembers) else ()

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        if self.system.source:  # a plug-in's are kept under its code
            return ()
        return self.system.stages(self.training_data(data), self._context(context))

    def revisions(self, context: Context) -> dict[str, str]:
        """All that decides its rankings, besides its stages."""
        system, context = self.system, self._context(context)
        identity = [system.version, system.source, without_secrets(system.settings), dict(system.revisions(context))]
        return {self.label: digest(identity)}

    def fit(self, data: TrainingData, context: Context) -> None:
        """A dry run trains nothing and asks no service, so there a trivial baseline stands in for it."""
        data, context = self.training_data(data), self._context(context)
        if isinstance(context.llm, DryRunService) and not self.system.llms():
            trivial = find({"recommend": "popularity", "extract": "mentions"}.get(context.task, "constant"))
            self.system = trivial(resolve(trivial, "small"))
        self._data = data
        self._resolver: TitleResolver | None = None
        self._known = {item.id for item in data.catalogue}
        self.system.fit(data, replace(context, cache=context.cache.for_source(self.system.source)))

    def rank(self, queries: Sequence[Query]) -> list[Ranked]:
        return [Ranked(self._items(ranking), ranking.usage) for ranking in self._predict(queries, Ranking)]

    def respond(self, queries: Sequence[Query]) -> list[Response]:
        """The responses of a member that was fitted for `respond`."""
        return self._predict(queries, Response)

    def extract(self, queries: Sequence[Query]) -> list[Extraction]:
        return self._predict(queries, Extraction)

    def _predict(self, queries: Sequence[Query], kind: type[P]) -> list[P]:
        predictions = [answer for answer in self.system.predict(queries) if isinstance(answer, kind)]
        if len(predictions) != len(queries):
            raise ValueError(f"{self.label} did not give a {kind.__name__} for each query.")
        if failed := [answer for answer in predictions if answer.usage.unanswered]:
            raise Unanswered(len(failed), str(failed[0].details.get("error")))
        return predictions

    def _items(self, ranking: Ranking) -> list[str]:
        """The list that a run of the system alone would store."""
        depth = self.system.ranking_depth or DEFAULT_DEPTH
        if len(ranking.titles):
            self._resolver = self._resolver or TitleResolver(self._data)
            return resolve_ranking(self._resolver, ranking.titles[:depth])[0]
        items = list(ranking.items[:depth])
        if not all(map(is_miss, set(items) - self._known)):
            raise ValueError(f"{self.label} ranks an item that is not in the catalogue.")
        if len(set(items)) < len(items):
            raise ValueError(f"{self.label} repeats an item.")
        return items


class HasMembers(System[S]):
    """A system that ranks from others. Their models, stages, needs and notes count as its own."""

    def _set_members(self, members: Sequence[Member], stored_runs: Sequence[str] = ()) -> None:
        self._members = members
        self._members_notes: list[str] = []
        self.stored_runs = [*stored_runs, *(label for member in members for label in member.stored_runs)]
        self.is_live = any(member.system.is_live for member in members)

    def _fit_members(self, data: TrainingData, context: Context) -> None:
        for member in self._members:
            member.fit(data, context)
        self._take_notes()

    def _take_notes(self) -> None:
        """Add the members' notes, in place of those that were taken before."""
        own = [note for note in self.notes if note not in self._members_notes]
        self._members_notes = [f"{member.label}: {note}" for member in self._members for note in member.system.notes]
        self.notes = [*own, *self._members_notes]

    @property
    def uses_hardware(self) -> bool:
        return super().uses_hardware or any(member.system.uses_hardware for member in self._members)

    def check(self, data: TrainingData, task: TaskName) -> None:
        for member in self._members:
            member.system.check(member.training_data(data), member.task(task))

    def seen_dialogues(self, data: TrainingData) -> frozenset[str]:
        return frozenset().union(
            *(member.system.seen_dialogues(member.training_data(data)) for member in self._members)
        )

    def llms(self) -> dict[str, str]:
        return {**super().llms(), **self._by_role(lambda member: member.system.llms())}

    def services(self) -> list[str]:
        return [address for member in self._members for address in member.system.services()]

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {**super().backbones(task), **self._by_role(lambda member: member.system.backbones(member.task(task)))}

    def stages(self, data: TrainingData, context: Context) -> list[Stage]:
        return [stage for member in self._members for stage in member.stages(data, context)]

    def revisions(self, context: Context) -> dict[str, str]:
        of_members = dict(pair for member in self._members for pair in member.revisions(context).items())
        return {**super().revisions(context), **of_members}

    def _by_role(self, models_of: Callable[[Member], Mapping[str, str]]) -> dict[str, str]:
        """The members' models, under roles such as `hybrid's item encoder`."""
        return {
            f"{member.label}'s {role}": model for member in self._members for role, model in models_of(member).items()
        }
