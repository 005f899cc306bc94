"""Checks the dataset that a plug-in has loaded, and puts it in the form that the scorers rely on."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import get_args

from pydantic import InstanceOf, TypeAdapter, ValidationError

from ...core.errors import InputError, invalid, require_distinct, require_known, some
from ..files.fields import Text
from ..filters import Filter, FilterKey, FilterSpace, Preferences, expand, squeezed
from ..model import SPLITS, Dataset, Dialogue, Graph, Item, LoggedDialogue, Speaker, Split, TaskName
from ..overlaps import overlaps
from ..text import clean
from ..values import checked_label
from .catalogue import checked_key
from .minimums import settled, unsettled_keys
from .names import dataset_name


def normalised(dataset: object, tasks: tuple[TaskName, ...], reserved: Container[str]) -> Dataset:
    """The dataset with all three splits, clean text, and filters in lower case.

    Raises `InputError` for what would give a wrong score or a failed run, such as a mention of an unknown item.
    """
    if not isinstance(dataset, Dataset):
        raise InputError(f"load() must return a Dataset, not a {type(dataset).__name__}.")
    require_known("split", dataset.splits, SPLITS)
    require_known("speaker", dataset.paper_speakers, get_args(Speaker))
    try:
        graph = TypeAdapter(Graph).validate_python(dataset.graph)
        space = _space(dataset.space)
        fields = TypeAdapter(dict[Split, dict[str, dict[str, Text]]]).validate_python(dataset.fields)
        catalogue = TypeAdapter(list[Item]).validate_python(dataset.catalogue)
        given = TypeAdapter(dict[Split, list[Dialogue]]).validate_python(dataset.splits)
    except ValidationError as error:
        raise invalid("the dataset has a value of the wrong type", error) from error
    if "extract" in tasks and not space.keys:
        raise InputError("it offers extract, so its Dataset needs a FilterSpace with keys.")
    if "recommend" in tasks and not catalogue:
        raise InputError("it offers recommend, so its Dataset needs a catalogue.")
    _check_catalogue(catalogue, graph)
    catalogue = [item._replace(attributes=_filters(item.attributes)) for item in catalogue]
    checker = _DialogueChecker(catalogue, graph, space, labelled="extract" in tasks)
    space, splits = settled(space, {split: checker.split(split, given.get(split, [])) for split in SPLITS})
    if not splits["test"] and not splits["valid"]:
        raise InputError("it has no test dialogue.")
    name = dataset_name(dataset.name, reserved)
    own_notes = [dataset.notes] if isinstance(dataset.notes, str) else dataset.notes
    overlap_notes = tuple(f"{name}: {note}" for note in overlaps(splits))
    return replace(
        dataset,
        name=name,
        splits=splits,
        catalogue=catalogue,
        graph=graph,
        space=space,
        notes=tuple(dict.fromkeys([*own_notes, *overlap_notes])),
        overlap_notes=overlap_notes,
        tasks=tasks,
        fields=fields,
    )


def _space(space: FilterSpace) -> FilterSpace:
    domain, given = TypeAdapter(tuple[str, list[InstanceOf[FilterKey]]]).validate_python(space)
    keys = []
    for key in given:
        name, values, _ = TypeAdapter(tuple[str, list[str], str]).validate_python((key.name, key.values, key.meaning))
        listed = tuple(pair.value for pair in expand({name: values}))
        keys.append(checked_key(replace(key, name=squeezed(name), values=listed)))
    require_distinct((key.name for key in keys), "filter key")
    return FilterSpace(domain, tuple(keys))


def _filters(filters: Iterable[Filter]) -> tuple[Filter, ...]:
    """The filters in the form that predictions are put in before they are compared."""
    distinct: dict[tuple[str, str], Filter] = {}
    for key, value, spellings in filters:
        for pair in expand({key: value}):
            others = tuple(other.value for other in expand({key: spellings}))
            distinct.setdefault((pair.key, squeezed(pair.value)), pair._replace(spellings=others))
    return tuple(distinct.values())


def _check_catalogue(catalogue: Sequence[Item], graph: Graph) -> None:
    require_distinct((item.id for item in catalogue), "item id")
    nodes = range(len(graph.entities))
    if graph.entities and (strays := [item.id for item in catalogue if item.entity not in nodes]):
        raise InputError(f"{some(strays, 'item')} at no node of the graph. Give each item its `entity`.")
    for head, relation, tail in graph.edges:
        if head not in nodes or tail not in nodes or relation not in range(graph.relations):
            raise InputError(f"the edge {head, relation, tail} has a node or a relation that the graph lacks.")


class _DialogueChecker:
    def __init__(self, catalogue: Sequence[Item], graph: Graph, space: FilterSpace, *, labelled: bool) -> None:
        self._entities = {item.id: item.entity for item in catalogue}
        self._nodes = range(len(graph.entities))
        self._keys, self._labelled = unsettled_keys(space), labelled

    def split(self, split: Split, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        require_distinct((dialogue.id for dialogue in dialogues), f"{split} dialogue id")
        checked = []
        for dialogue in dialogues:
            try:
                checked.append(self._dialogue(dialogue))
            except InputError as error:
                raise InputError(f"{split} dialogue '{dialogue.id}': {error}") from error
        return checked

    def _dialogue(self, dialogue: Dialogue) -> Dialogue:
        if not dialogue.turns:
            raise InputError("it has no turn.")
        turns = []
        for turn in dialogue.turns:
            if strays := [item for item in turn.items if item not in self._entities]:
                raise InputError(f"{some(strays, 'item')} not in the catalogue.")
            if outside := [str(node) for node in turn.entities if node not in self._nodes]:
                raise InputError(f"{some(outside, 'node')} not in the graph.")
            of_items = [self._entities[item] for item in turn.items] if self._nodes else []
            entities = (*turn.entities, *(node for node in of_items if node not in turn.entities))
            turns.append(turn._replace(text=clean(turn.text), masked=clean(turn.masked), entities=entities))
        return LoggedDialogue(dialogue.id, tuple(turns), self._preferences(dialogue))

    def _preferences(self, dialogue: Dialogue) -> Preferences | None:
        if not self._labelled:
            return None
        if dialogue.preferences is None:
            raise InputError("it has no preferences. Give Preferences(()) for a customer who has no filter.")
        final, states = dialogue.preferences
        spoken = sum(turn.speaker == "seeker" for turn in dialogue.turns)
        if not spoken:
            raise InputError("it has no turn of the seeker.")
        if states is None:
            return Preferences(self._label(final))
        if len(states) != spoken:
            raise InputError(f"it has {len(states)} states, and needs one for each of the seeker's {spoken} turns.")
        return Preferences(self._label(final), tuple(None if state is None else self._label(state) for state in states))

    def _label(self, filters: Iterable[Filter]) -> tuple[Filter, ...]:
        return checked_label(_filters(filters), self._keys)
