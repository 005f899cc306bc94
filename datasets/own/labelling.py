"""Chooses each turn's label from a person's, the log's own, the logged tool calls and extractors' answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError, listed
from ...core.plurals import counted
from ..files.fields import value_texts
from ..filters import Filter, FilterSpace, Preferences, expand, squeezed
from ..labels import ORIGINS, Origin, Proposal, TurnSources, turn_key
from ..model import Dialogue, TurnLabelledDialogue
from ..values import checked_label
from .label_files import LABELS_FOLDER, LabelFile
from .minimums import unsettled_keys

Label = tuple[Filter, ...]
Arguments = Mapping[str, Any] | None
_MIXED = "mixed"


class Labeller:
    """Gives dialogues their labels, and keeps what there is to say about those."""

    def __init__(self, folder: Path, space: FilterSpace) -> None:
        self.sources: dict[str, TurnSources] = {}
        """By `turn_key`, for each turn that has a proposal."""
        self._keys = unsettled_keys(space)
        self._known_labels: dict[str, Label | None] = {}
        self._other_arguments: dict[str, None] = {}
        self._refusals: dict[str, None] = {}
        self._undecided = 0
        self._stored: dict[str, dict[LabelFile, Proposal | None]] = {}
        for file in LabelFile.all_in(folder) if space.keys else ():
            for where, stored in file.read():
                self._stored.setdefault(stored.key, {})[file] = self._stored_proposal(file, where, stored.filters or {})

    def labelled(self, dialogue: Dialogue, logged: Sequence[Sequence[Arguments]]) -> tuple[Dialogue, str]:
        """The dialogue with its labels, and their origin, which is empty if they are all the log's own.

        `logged` has the arguments of the search calls after each of the customer's turns. A dialogue that has labels
        of its own takes only a person's beside them.
        """
        if not self._stored and not any(logged):
            return dialogue, ""
        said = [turn.text for turn in dialogue.turns if turn.speaker == "seeker"]
        own = dialogue.preferences
        trusted = ORIGINS if own is None else ORIGINS[:1]
        states = _own_states(own, len(said))
        origins = set()
        for place, calls in enumerate(logged):
            key = turn_key(dialogue.id, said[: place + 1])
            if proposals := (*self._logged_proposals(calls), *filter(None, self._stored.get(key, {}).values())):
                chosen = _chosen(proposals, trusted)
                self.sources[key] = TurnSources(proposals, chosen.origin if chosen else None)
                self._undecided += chosen is None and own is None
                if chosen:
                    states[place] = chosen.filters
                    origins.add(chosen.origin)
        if not origins:
            return dialogue, ""
        final = next(state for state in reversed(states) if state is not None)
        labelled = TurnLabelledDialogue(dialogue.id, dialogue.turns, Preferences(final, tuple(states)))
        return labelled, origins.pop() if len(origins) == 1 else _MIXED

    @property
    def notes(self) -> Iterator[str]:
        """What must be said once all the dialogues are labelled."""
        if self._other_arguments:
            yield f"Left out of labels, since the filters file has no such key: {listed(list(self._other_arguments))}."
        if self._refusals:
            yield (
                f"A logged call or an extractor's answer is no label if the filters file refuses it, as it does "
                f"{counted(len(self._refusals), 'value')}. The first: {next(iter(self._refusals))}"
            )
        if self._undecided:
            yield f"No label for {counted(self._undecided, 'turn')} whose logged calls or extractors disagree."
        lost = (by_file for key, by_file in self._stored.items() if key not in self.sources)
        for file, count in Counter(file for by_file in lost for file in by_file if by_file[file]).items():
            name = f"{LABELS_FOLDER}/{file.path.name}"
            yield f"{name}: Not used, since their turns have changed or gone: {counted(count, 'label')}."

    def _stored_proposal(self, file: LabelFile, where: str, filters: Mapping[str, list[str]]) -> Proposal | None:
        if file.origin != "person":
            label = self._label(filters)
            return None if label is None else Proposal(file.origin, label, file.extractor)
        try:
            return Proposal("person", checked_label(expand(filters), self._keys))
        except InputError as error:
            raise InputError(f"{where}: filters: {error}") from error

    def _logged_proposals(self, calls: Sequence[Arguments]) -> list[Proposal]:
        """Nothing if one of the calls cannot be read, since that one may be the right one."""
        labels = dict.fromkeys(map(self._label, calls))
        return [Proposal("logged", label) for label in labels if label is not None and None not in labels]

    def _label(self, arguments: Arguments) -> Label | None:
        """A program's filters as a label, or None if they could not be read or a key cannot have its value."""
        if arguments is None:
            return None
        filters = {name: value for name, value in arguments.items() if squeezed(name) in self._keys}
        self._other_arguments |= {name: None for name in arguments if name not in filters}
        if (text := repr(filters)) not in self._known_labels:
            try:
                pairs = expand({name: value_texts(value) for name, value in filters.items()})
                self._known_labels[text] = checked_label(pairs, self._keys)
            except ValueError as error:
                self._known_labels[text] = self._refusals[str(error)] = None
        return self._known_labels[text]


def _own_states(own: Preferences | None, turns: int) -> list[Label | None]:
    if own is None:
        return [None] * turns
    earlier = own.states[:-1] if own.states else [None] * (turns - 1)
    return [*earlier, own.filters]


def _chosen(proposals: Sequence[Proposal], trusted: Sequence[Origin]) -> Proposal | None:
    """That of the most trusted origin whose proposals all agree."""
    for origin in trusted:
        of_origin = [proposal for proposal in proposals if proposal.origin == origin]
        if len({proposal.filters for proposal in of_origin}) == 1:
            return of_origin[0]
    return None
