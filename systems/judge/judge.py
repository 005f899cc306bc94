"""Asks an LLM to rate what an assistant said, or to choose between two assistants. It is never told who they are."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from ...core.digest import digest
from ...datasets import MASK
from ..base import Context
from ..llm.asking import ask_at_most_twice
from ..llm.backends.address import LOCAL, parse, without_address
from ..llm.messages import Message
from ..llm.options import Choice, choice_schema, read_choice
from ..llm.scripts import Ask, Script
from ..llm.service import Call, Route, service_for
from ..llm.settings import PromptSettings
from ..llm.system import TemplatedSystem
from .rubric import Rubric

_LETTERS = ("A", "B")
TIE = 0.5
_ANSWER_TOKENS = 64
"""Enough tokens for one option as JSON, or as the input of Bedrock's tool."""


class JudgeSettings(PromptSettings):
    constrained: bool = True
    """Whether the back end is asked to hold replies to the options."""


class SpokenTurn(NamedTuple):
    speaker: str
    text: str


class Passage(NamedTuple):
    """A context, and the turns that a system added to it."""

    earlier: tuple[SpokenTurn, ...]
    added: tuple[SpokenTurn, ...]

    @classmethod
    def of(cls, earlier: Sequence[Sequence[str]], added: Sequence[Sequence[str]]) -> "Passage":
        """Make one from (speaker, text) pairs. Each text becomes one line, so that it cannot pass for several turns."""
        before, after = (
            tuple(SpokenTurn(speaker, " ".join(text.replace(MASK, "[title]").split())) for speaker, text in turns)
            for turns in (earlier, added)
        )
        return cls(before, after)


class Rating(NamedTuple):
    score: float
    has_probabilities: bool = True
    flipped: bool = False
    """For a comparison: whether the winner changed with the order."""


class Judge(TemplatedSystem[JudgeSettings]):
    settings_type = JudgeSettings
    prompts_folder = Path(__file__).with_name("prompts")

    def __init__(self, settings: JudgeSettings, context: Context) -> None:
        super().__init__(settings)
        self._connect(context)
        self._is_local = parse(settings.llm).backend == LOCAL

    @property
    def model(self) -> str:
        return without_address(self.settings.llm)

    @property
    def only_scores_options(self) -> bool:
        """Whether the model writes nothing, and each option is scored. A local one does so unless it is to think."""
        return self._is_local and self.settings.reasoning_effort in ("default", "none")

    @property
    def _sends_schema(self) -> bool:
        """Whether to send a schema. None is sent if probabilities are for the start, where JSON has a brace."""
        if not self.settings.constrained or self.only_scores_options:
            return False
        backend = service_for(self.context).model(self.settings.llm).backend
        return backend.takes_schema and (self._is_local or self._probabilities in ("never", "answer"))

    def fingerprint(self, rubric: Rubric) -> str:
        """A digest of all that decides the ratings. It has the model's version, and not the service's address."""
        revisions = self.revisions(self.context)
        llm = self.settings.llm
        service, route = service_for(self.context), Route(llm, self.settings.request_fields)
        version = "" if service.is_undescribed(route) else service.version(route)
        weights = revisions[llm] if self._is_local else version or None
        sampling = self.settings.model_dump(include={"temperature", "reasoning_effort", "request_fields"})
        if self._sends_schema:
            sampling["constrained"] = True
        asked = [part.model_dump() for part in (rubric, rubric.of_turns) if part]
        return digest(self.model, weights, sampling, revisions["prompts"], asked)[:8]

    def rate(self, passages: Sequence[Passage], rubric: Rubric) -> list[Rating | None]:
        """The expected rating of each, or None where a reply cannot be read.

        Under a rubric for turns, a passage with several of the assistant's turns gets their mean.
        """
        parts = [_parts(passage, rubric) for passage in passages]
        distinct = list(dict.fromkeys(part for of_passage in parts for part in of_passage))
        outcomes = self._run([self._rate(part, rubric) for part in distinct])
        rated = {part: outcome.result for part, outcome in zip(distinct, outcomes, strict=True)}
        ratings = [_mean([rated[part] for part in of_passage]) for of_passage in parts]
        if rubric.of_turns is None:
            return ratings
        return [_mean(pair) for pair in zip(ratings, self.rate(passages, rubric.of_turns), strict=True)]

    def compare(self, pairs: Sequence[tuple[Passage, Passage]], rubric: Rubric) -> list[Rating | None]:
        """The chance that the first of each pair is preferred, as the mean of both orders."""
        return [outcome.result for outcome in self._run([self._compare(*pair, rubric) for pair in pairs])]

    def _rate(self, part: Passage, rubric: Rubric) -> Script[Rating | None]:
        if rubric.unit == "turn" and not part.added[-1].text:
            return Rating(1.0)
        answer = yield from self._choose("judge", rubric.ratings, rubric=rubric, earlier=part.earlier, turns=part.added)
        if answer is None:
            return None
        expected = sum(rating * share for rating, share in enumerate(answer.shares, start=1))
        return Rating(expected, answer.has_probabilities)

    def _compare(self, ours: Passage, theirs: Passage, rubric: Rubric) -> Script[Rating | None]:
        if ours == theirs:
            return Rating(TIE)
        shared = {"rubric": rubric, "turns": ours.earlier}
        as_a = yield from self._choose("judge-pair", _LETTERS, first=ours.added, second=theirs.added, **shared)
        as_b = yield from self._choose("judge-pair", _LETTERS, first=theirs.added, second=ours.added, **shared)
        if as_a is None or as_b is None:
            return None
        wins = as_a.shares[0], as_b.shares[1]
        flipped = (wins[0] > TIE) != (wins[1] > TIE)
        return Rating(fmean(wins), as_a.has_probabilities and as_b.has_probabilities, flipped)

    def _choose(self, template: str, options: Sequence[str], **variables: Any) -> Script[Choice | None]:
        instructions = self.templates.block(template, "instructions", {"rubric": variables["rubric"]})
        messages = [
            Message("system", instructions),
            Message("user", self.templates.block(template, "question", variables)),
        ]
        llm, subject = self.settings.llm, variables["rubric"].name
        read = partial(read_choice, options=options, at_answer=self._probabilities == "answer", subject=subject)
        if self.only_scores_options:
            request = self._request(llm, tuple(messages))._replace(options=tuple(options))
            scored: Choice | None = yield Ask("judge", Call(llm, request, options[0]), read)
            return scored
        request = self._short_request(messages, _ANSWER_TOKENS, choice_schema(options) if self._sends_schema else None)
        if not self._is_local:
            request = request._replace(options=tuple(options))
        reminder = f"Write only one of these, and no other word: {', '.join(options)}."
        return (yield from ask_at_most_twice("judge", Call(llm, request, options[0]), read, reminder))


def _parts(passage: Passage, rubric: Rubric) -> list[Passage]:
    """What is rated: the passage itself, or the chat up to each of the assistant's turns in it."""
    if rubric.unit == "conversation":
        return [passage]
    ends = [place + 1 for place, turn in enumerate(passage.added) if turn.speaker == "recommender"]
    return [Passage((), (*passage.earlier, *passage.added[:end])) for end in ends]


def _mean(ratings: Sequence[Rating | None]) -> Rating | None:
    read = [rating for rating in ratings if rating]
    if not read or len(read) < len(ratings):
        return None
    return Rating(fmean(rating.score for rating in read), all(rating.has_probabilities for rating in read))
