"""Dialogues cut into queries, which systems see, and the turns that answer them."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ..core.memory import uncollected
from .filters import Filter, Preferences
from .model import ContextTurn, Dialogue, Speaker, TrainingData, Turn, replayed

TurnTask = Literal["recommend", "respond"]


class Query(NamedTuple):
    """A dialogue so far. It holds neither the turn to predict nor a later one.

    Attributes:
        dialogue: The dialogue's id.
        turns: What has been said. Their number is the number of the turn to predict.
        speaker: Who speaks next. It is None where `extract` asks about the dialogue and not about a turn.
    """

    dialogue: str
    turns: tuple[Turn, ...]
    speaker: Speaker | None = None

    @property
    def id(self) -> str:
        """`<dialogue>:<turn>`, or the dialogue's id if it has no `speaker`."""
        return f"{self.dialogue}:{len(self.turns)}" if self.speaker else self.dialogue

    @property
    def items(self) -> list[str]:
        """The distinct items mentioned so far, latest first."""
        return list(dict.fromkeys(item for turn in self.turns[::-1] for item in turn.items[::-1]))

    @property
    def entities(self) -> list[int]:
        """The distinct graph nodes mentioned so far, latest first."""
        return list(dict.fromkeys(node for turn in self.turns[::-1] for node in turn.entities[::-1]))


class Example(NamedTuple):
    """An example of `recommend` or `respond`.

    Attributes:
        query: What a system sees.
        answer: The turn that came next.
    """

    query: Query
    answer: Turn

    @property
    def targets(self) -> list[str]:
        """The distinct items of the answer."""
        return list(dict.fromkeys(self.answer.items))


class FilterExample(NamedTuple):
    """An example of `extract`.

    Attributes:
        query: The dialogue: a built-in one whole, and one of your own up to the customer's last turn.
        answer: The customer's filters.
    """

    query: Query
    answer: Preferences


def filter_examples(dialogues: Iterable[Dialogue]) -> list[FilterExample]:
    """Make the examples of `extract`.

    Args:
        dialogues: Such as `data.train`.

    Returns:
        An example for each dialogue that has `preferences`.
    """
    seen = map(replayed, dialogues)
    return [FilterExample(Query(d.id, d.turns), d.preferences) for d in seen if d.preferences is not None]


def turn_labels(dialogue: Dialogue) -> dict[int, tuple[Filter, ...]]:
    """The filters that hold after each of the customer's turns that has a label, by the number of the next turn."""
    if dialogue.preferences is None:
        return {}
    final, states = dialogue.preferences
    next_turns = [place + 1 for place, turn in enumerate(dialogue.turns) if turn.speaker == "seeker"]
    if states is None:
        return dict.fromkeys(next_turns[-1:], final)
    labels = {turn: state for turn, state in zip(next_turns, states, strict=True) if state is not None}
    if states[-1] is not None:
        labels[next_turns[-1]] = final
    return labels


def turn_filter_examples(dialogues: Iterable[Dialogue]) -> list[FilterExample]:
    """An example of `extract` for each of the customer's turns that has a label. Its query ends on that turn."""
    return [
        FilterExample(Query(dialogue.id, dialogue.turns[:turn], "recommender"), Preferences(filters))
        for dialogue in dialogues
        for turn, filters in turn_labels(dialogue).items()
    ]


@uncollected()
def examples(dialogues: Iterable[Dialogue], task: TurnTask | None = None) -> list[Example]:
    """Cut dialogues into examples. An opening turn is context only, and so is a `ContextTurn`.

    Args:
        dialogues: Such as `data.train`.
        task: `recommend` for the turns that mention an item, `respond` for the recommender's, or None for all.

    Returns:
        An example for each of those turns, in order.
    """
    return [
        Example(Query(dialogue.id, dialogue.turns[:position], turn.speaker), turn)
        for dialogue in dialogues
        for position, turn in enumerate(dialogue.turns)
        if position and _belongs(turn, task)
    ]


def recommender_examples(dialogues: Iterable[Dialogue], task: TurnTask) -> list[Example]:
    """The task's examples in which the recommender speaks next."""
    return [example for example in examples(dialogues, task) if example.query.speaker == "recommender"]


def target_counts(dialogues: Iterable[Dialogue]) -> Counter[str]:
    """How often each item is a target of `recommend`."""
    turns = (turn for dialogue in dialogues for turn in dialogue.turns[1:] if _belongs(turn, "recommend"))
    return Counter(item for turn in turns for item in set(turn.items))


def by_popularity(data: TrainingData) -> list[str]:
    """The catalogue's item ids by their `target_counts` in training, highest first. Ties are by id, as text."""
    counts = target_counts(data.train)
    return sorted((item.id for item in data.catalogue), key=lambda id: (-counts[id], id))


def _belongs(turn: Turn, task: TurnTask | None) -> bool:
    if isinstance(turn, ContextTurn):
        return False
    if task == "recommend":
        return bool(turn.items)
    return task is None or turn.speaker == "recommender"


def sample_dialogues(dialogues: Sequence[Dialogue], limit: int | None) -> list[Dialogue]:
    """The dialogues whose ids `sample_ids` chooses, in their given order."""
    kept = sample_ids((dialogue.id for dialogue in dialogues), limit)
    return [dialogue for dialogue in dialogues if dialogue.id in kept]


def sample_ids(ids: Iterable[str], limit: int | None) -> set[str]:
    """The `limit` ids with the lowest SHA-256, so a larger sample contains a smaller."""
    return set(sorted(set(ids), key=lambda id: hashlib.sha256(id.encode()).digest())[:limit])
