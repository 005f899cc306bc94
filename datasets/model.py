"""What every dataset is loaded into."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..core.digest import digest
from ..core.errors import InputError
from .filters import Filter, FilterSpace, Preferences, typings
from .labels import TurnSources

TaskName = Literal["recommend", "respond", "extract", "converse"]
Speaker = Literal["seeker", "recommender"]
Split = Literal["train", "valid", "test"]

TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)
DECLARED_TASKS = TASK_NAMES[:3]
"""The tasks that a system or a dataset names. One that has `recommend` has `converse` too."""
SPLITS: tuple[Split, ...] = get_args(Split)

LONGEST_ATTRIBUTE = 60
"""A longer value, such as a plot, is prose about an item, and no category that items share."""

MASK = "<movie>"
"""Stands for an item in references and responses."""


class Turn(NamedTuple):
    """Consecutive messages of one speaker.

    Attributes:
        speaker: `seeker` or `recommender`.
        text: What was said, with titles spelled out.
        masked: The same, with `MASK` for each item mention.
        items: Item ids in order of mention, repeats included.
        entities: The graph's nodes that the turn mentions, its items' among them.
    """

    speaker: Speaker
    text: str
    masked: str
    items: tuple[str, ...] = ()
    entities: tuple[int, ...] = ()


class ContextTurn(Turn):
    """A turn of which no example is made. Its items count as mentioned, and are no targets."""

    __slots__ = ()


class Dialogue(NamedTuple):
    """One whole conversation.

    Attributes:
        id: A name that no other dialogue of its split has.
        turns: In the order in which they were said.
        preferences: The label of `extract`, or None for a dialogue that has none.
    """

    id: str
    turns: tuple[Turn, ...]
    preferences: Preferences | None = None


class LoggedDialogue(Dialogue):
    """A dialogue of a user's own data. Its last reply was written once the filters were known, and may name them."""

    __slots__ = ()


class TurnLabelledDialogue(LoggedDialogue):
    """A log whose labels were given turn by turn. The last one says nothing about any later turn."""

    __slots__ = ()


def context_turns(dialogues: Iterable[Dialogue]) -> dict[str, list[int]]:
    """The numbers of the `ContextTurn`s, by the ids of the dialogues that have any."""
    places = ((d.id, [n for n, turn in enumerate(d.turns) if isinstance(turn, ContextTurn)]) for d in dialogues)
    return {id: numbers for id, numbers in places if numbers}


def replayed(dialogue: Dialogue) -> Dialogue:
    """The dialogue as an extractor sees it. A log ends on the customer's last turn.

    A built-in one has all its text, but not the items shown with its last reply, which were chosen by the filters.
    """
    if dialogue.preferences is None:
        return dialogue
    turns, (final, states) = dialogue.turns, dialogue.preferences
    if not isinstance(dialogue, LoggedDialogue):
        has_items = turns and turns[-1].items
        return dialogue._replace(turns=(*turns[:-1], turns[-1]._replace(items=()))) if has_items else dialogue
    if isinstance(dialogue, TurnLabelledDialogue) and states:
        last = max(place for place, state in enumerate(states) if state is not None)
        spoken = [place for place, turn in enumerate(turns) if turn.speaker == "seeker"]
        return dialogue._replace(turns=turns[: spoken[last] + 1], preferences=Preferences(final, states[: last + 1]))
    while turns and turns[-1].speaker != "seeker":
        turns = turns[:-1]
    return dialogue._replace(turns=turns)


class Item(NamedTuple):
    """Something that can be recommended.

    Attributes:
        id: What turns and rankings call it.
        title: What people call it.
        entity: Its node in the graph, or -1 if there is none.
        attributes: What is known about it, as (key, value) pairs.
    """

    id: str
    title: str
    entity: int = -1
    attributes: tuple[Filter, ...] = ()


class Graph(NamedTuple):
    """A knowledge graph. Nodes and relations are numbered from 0.

    Attributes:
        entities: Each node's name.
        relations: How many kinds of edge there are.
        edges: (head, relation, tail) triples.
    """

    entities: tuple[str, ...] = ()
    relations: int = 0
    edges: tuple[tuple[int, int, int], ...] = ()


def neighbours(graph: Graph) -> dict[int, list[int]]:
    """For each node, the other nodes that an edge joins it with, in the order of the edges and with repeats."""
    by_node: dict[int, list[int]] = {}
    for head, _, tail in graph.edges:
        if head != tail:
            by_node.setdefault(head, []).append(tail)
            by_node.setdefault(tail, []).append(head)
    return by_node


class WordGraph(NamedTuple):
    """Pairs of related words, in lower case."""

    edges: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TrainingData:
    """All that a system may learn from. The test split is not in it.

    Attributes:
        train: The dialogues to learn from.
        valid: The dialogues to choose an epoch or a threshold on. An extractor gets none.
        catalogue: Every item.
        graph: The knowledge graph, which may be empty.
        space: The filter keys and their values, for `extract`.
        word_graph: Returns a graph of related words. That may mean a download, so it is not in the fingerprint.
    """

    train: Sequence[Dialogue]
    valid: Sequence[Dialogue]
    catalogue: Sequence[Item]
    graph: Graph
    space: FilterSpace
    word_graph: Callable[[], WordGraph] = WordGraph

    @cached_property
    def fingerprint(self) -> str:
        """A text that changes whenever the data does. Put it in the inputs of a `Stage`."""
        # Stored runs are matched by this digest, so its layout must stay as it is.
        space = self.space.domain, [(key.name, key.values, key.meaning) for key in self.space.keys]
        optional = (
            typings(self.space),
            self.space.accepting_offers,
            context_turns(self.train),
            context_turns(self.valid),
        )
        return digest(self.train, self.valid, self.catalogue, self.graph, space, *filter(None, optional))


def for_extractor(data: TrainingData) -> TrainingData:
    """The labelled training dialogues as an extractor sees them, and no validation split."""
    labelled = (dialogue for dialogue in data.train if dialogue.preferences is not None)
    return replace(data, train=list(map(replayed, labelled)), valid=())


@dataclass(frozen=True)
class Dataset:
    """Dialogues in splits, with their catalogue.

    Attributes:
        name: What tables and run folders call it.
        splits: The dialogues of `train`, `valid` and `test`.
        catalogue: Every item.
        graph: The knowledge graph, which may be empty.
        space: The filter keys and their values, for `extract`.
        paper_speakers: Whose turns the `paper` protocol scores in `recommend`.
        notes: Sentences that reports put beside any figure from this data.
        word_graph: Returns a graph of related words.
        tasks: The tasks that it offers. By default `extract` if it has filter keys, and else `respond` and, with a
            catalogue, `recommend`.
        fields: What else is known of dialogues, such as their language, by split, id and name. Reports and checks can
            be sliced by it. No system sees it.
        private_fields: The names of those that no run folder keeps, and that a report shows only when it is asked to.
        folder: The folder of the user's that it was read from, if any.
        overlap_notes: Those of `notes` that tell of dialogues which are in two splits. Loading fills them in.
        label_sources: For a folder's turns that have logged, model-made or checked labels: what those are.
    """

    name: str
    splits: Mapping[Split, Sequence[Dialogue]]
    catalogue: Sequence[Item]
    graph: Graph = field(default_factory=Graph)
    space: FilterSpace = field(default_factory=FilterSpace)
    paper_speakers: tuple[Speaker, ...] = ("recommender",)
    notes: tuple[str, ...] = ()
    word_graph: Callable[[], WordGraph] = WordGraph
    tasks: tuple[TaskName, ...] = ()
    fields: Mapping[Split, Mapping[str, Mapping[str, str]]] = field(default_factory=dict)
    private_fields: frozenset[str] = frozenset()
    folder: Path | None = None
    overlap_notes: tuple[str, ...] = ()
    label_sources: Mapping[str, TurnSources] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.tasks:
            return
        turn_tasks = ("recommend", "respond") if self.catalogue else ("respond",)
        object.__setattr__(self, "tasks", ("extract",) if self.space.keys else turn_tasks)

    @cached_property
    def kept_fields(self) -> frozenset[str]:
        """The names of the fields that run folders keep."""
        names = (name for split in self.fields.values() for by_name in split.values() for name in by_name)
        return frozenset(names) - self.private_fields

    @cached_property
    def training(self) -> TrainingData:
        """What a system may learn from. With filter keys it has no `valid`: extractors learn from `train` alone."""
        valid = () if self.space.keys else self.splits["valid"]
        return TrainingData(self.splits["train"], valid, self.catalogue, self.graph, self.space, self.word_graph)

    @cached_property
    def training_replayed(self) -> TrainingData:
        """`training`, with each labelled dialogue as an extractor sees it."""
        return for_extractor(self.training)

    @cached_property
    def training_with_validation(self) -> TrainingData:
        """`training`, with the validation split whether or not there are filter keys."""
        return replace(self.training, valid=self.splits["valid"]) if self.space.keys else self.training

    @cached_property
    def fingerprint(self) -> str:
        """A text that changes whenever any split, the catalogue, the graph or the filter space does."""
        logs = (each for dialogues in self.splits.values() for each in dialogues if isinstance(each, LoggedDialogue))
        is_cut = any(replayed(dialogue) != dialogue for dialogue in logs)
        content = [self.training.fingerprint, self.splits["valid"], self.splits["test"], self.paper_speakers]
        optional = (is_cut and "replayed", *(context_turns(self.splits[split]) for split in ("valid", "test")))
        return digest(*content, *filter(None, optional))


def checked_tasks(tasks: object, owner: str) -> tuple[TaskName, ...]:
    """A plug-in's `tasks` attribute, as a tuple. Raises `InputError` if it is no list of tasks' names."""
    if not (isinstance(tasks, tuple | list) and tasks and all(task in DECLARED_TASKS for task in tasks)):
        raise InputError(f"""{owner} needs a line such as tasks = ("recommend",), from {DECLARED_TASKS}.""")
    return tuple(tasks)
