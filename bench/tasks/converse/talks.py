"""Lets a recommender talk with a simulated customer. To the harness, the two together are one system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....core.errors import InputError, blaming
from ....core.plugins.registry import Plugin
from ....datasets import Query, TrainingData
from ....datasets.model import TaskName
from ....systems import Context, Settings, Stage, System, Usage
from ....systems.base import total_usage
from ....systems.members import Member
from ....systems.simulators import Simulator, Talk
from ....systems.simulators.facts import Facts
from ....systems.simulators.prompted import Prompted
from ....systems.simulators.scripted import REFUSAL
from .transcript import TalkQuery, Transcript, Wording

_RULES_VERSION = "3"
"""Raise it when the same recommender and simulator would have other talks, or other leaks."""


@dataclass(frozen=True)
class Finished:
    """The prediction of `converse`."""

    transcript: Transcript
    usage: Usage


class Talks(System[Settings]):
    """The recommender and the responder are fitted as for their own tasks, so neither is trained again."""

    def __init__(
        self,
        recommender: Member,
        responder: Member | None,
        simulator: Simulator,
        plugin: Plugin[Simulator],
        rounds: int,
        shown: int,
    ) -> None:
        super().__init__(recommender.system.settings)
        self._recommender, self._responder = recommender, responder
        self._members: dict[TaskName, Member] = {"recommend": recommender}
        if responder:
            self._members["respond"] = responder
        self._simulator, self._plugin, self._rounds, self._shown = simulator, plugin, rounds, shown
        self.is_live = recommender.system.is_live

    @property
    def uses_hardware(self) -> bool:
        by_simulator = isinstance(self._simulator, Prompted) and self._simulator.customer.uses_hardware
        return by_simulator or self._recommender.system.uses_hardware

    def check(self, data: TrainingData, task: TaskName) -> None:
        if stored := self._recommender.stored_runs:
            raise InputError(
                f"run:{stored[0]} has rankings only for the real dialogues, and none for a simulated talk. "
                "Name the system itself as the member, or leave converse out of --tasks."
            )
        for own_task, member in self._members.items():
            member.system.check(data, own_task)

    def seen_dialogues(self, data: TrainingData) -> frozenset[str]:
        return self._recommender.system.seen_dialogues(data)

    def llms(self) -> dict[str, str]:
        return {**self._recommender.system.llms(), **self._simulator.llms()}

    def services(self) -> Sequence[str]:
        return self._recommender.system.services()

    def backbones(self, task: TaskName) -> dict[str, str]:
        models = {
            role: model for name, each in self._members.items() for role, model in each.system.backbones(name).items()
        }
        return models | dict(self._simulator.llms())

    def stages(self, data: TrainingData, context: Context) -> list[Stage]:
        stages = (
            stage for task, each in self._members.items() for stage in each.stages(data, replace(context, task=task))
        )
        return list({stage.key: stage for stage in stages}.values())

    def revisions(self, context: Context) -> dict[str, str]:
        revisions: dict[str, str] = {}
        for task, member in self._members.items():
            revisions[task] = member.revisions(replace(context, task=task))[member.label]
        return revisions | dict(self._simulator.revisions(context)) | {"talk rules": _RULES_VERSION}

    def fit(self, data: TrainingData, context: Context) -> None:
        for task, member in self._members.items():
            member.fit(data, replace(context, task=task))
        self.is_untrained = self._recommender.system.is_untrained
        with self._plugin.in_use(), blaming("The simulator"):
            self._simulator.prepare(data, context)
        self._wording, self._facts = Wording(data), Facts(data)

    def predict(self, queries: Sequence[Query]) -> list[Any]:
        """All the talks go through each round together."""
        transcripts = [Transcript(query) for query in queries if isinstance(query, TalkQuery)]
        going = transcripts
        for round in range(1, self._rounds + 1):
            self._offer(going)
            going = [each for each in going if not each.succeeded]
            if not going or round == self._rounds:
                break
            self._answer(going, round)
        speakers = [*(member.system for member in self._members.values())]
        speakers += [self._simulator.customer] if isinstance(self._simulator, Prompted) else []
        self.notes = list(dict.fromkeys(note for speaker in speakers for note in speaker.notes))
        return [Finished(each, total_usage(each.usages)) for each in transcripts]

    def _offer(self, going: Sequence[Transcript]) -> None:
        queries = [each.query for each in going]
        responses = self._responder.respond(queries) if self._responder else [None] * len(going)
        for each, ranked, response in zip(going, self._recommender.rank(queries), responses, strict=True):
            each.add_list(ranked.items, self._shown)
            reply = response.text if response else ""
            each.turns.append(self._wording.offer([self._wording.items[id] for id in each.lists[-1]], reply))
            each.usages += [ranked.usage, *([response.usage] if response else [])]

    def _answer(self, going: Sequence[Transcript], round: int) -> None:
        items = self._wording.items
        talks = [
            Talk(each.start.id, each.query.turns, items[each.start.target], [items[id] for id in each.lists[-1]], round)
            for each in going
        ]
        with self._plugin.in_use(), blaming("The simulator"):
            answers = list(self._simulator.answer(talks))
        if len(answers) != len(talks) or not all(isinstance(answer, str) for answer in answers):
            raise InputError("The simulator's answer() must return one text for each talk.")
        for each, talk, answer in zip(going, talks, answers, strict=True):
            turn = self._wording.answer(answer)
            each.turns.append(turn)
            is_named = self._facts.names(talk.target).are_in(turn.text.replace(REFUSAL, ""))
            each.leaked |= is_named or talk.target.id in turn.items
