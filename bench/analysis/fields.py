"""The fields of a run's dialogues: those that its folder keeps, and the others, which stay in the user's dataset."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...core.errors import unknown
from ...datasets import InputError, load
from ...datasets.model import SPLITS
from ...datasets.own.kept_fields import FIELDS_FILE, MUST_PASS, named
from ..store.folder import Run
from ..tasks.base import Line

_YES_OR_NO = TypeAdapter(bool)
ByName = dict[str, dict[str, str]]
"""For each field, each dialogue's value."""


class DialogueFields:
    def __init__(self, run: Run, labels: Sequence[Line]) -> None:
        self._run = run
        self.stored = _by_name((label["dialogue"], label.get("fields", {})) for label in labels)
        self.kept = [name for name in self.stored if name in run.record.kept_fields]
        """The names of those that may be shown unasked."""

    @property
    def readable(self) -> list[str]:
        """The names of all whose values can be had."""
        others = self._in_dataset
        return [*(self.stored if isinstance(others, InputError) else others | self.stored)]

    def find(self, name: str) -> str | None:
        """The field of this name. Raises `InputError` if it could only be in the dataset, which cannot be read."""
        if name in self.stored:
            return name
        matches = named(name, self.readable)
        if not matches and isinstance(error := self._in_dataset, InputError):
            raise InputError(
                f"The run keeps no field '{name}', so its dataset is needed. {error} Run it again or, to keep the "
                f'field with the run, write keep = ["{name}"] in the dataset\'s {FIELDS_FILE}.'
            )
        return next(iter(matches), None)

    def values(self, name: str) -> Mapping[str, str]:
        """By dialogue. `name` is one of `readable`."""
        if name in self.stored:
            return self.stored[name]
        assert not isinstance(self._in_dataset, InputError)
        return self._in_dataset[name]

    @cached_property
    def _in_dataset(self) -> ByName | InputError:
        """The dataset may have grown, but must still have the run's dialogues as they were."""
        folder, record = self._run
        if record.dataset_folder is None:
            return {}
        try:
            data, asked = load(Path(record.dataset_folder)), folder.dialogues()
        except InputError as error:
            return error
        split = next(name for name in SPLITS if name == record.split)
        now = {dialogue.id: [[turn.speaker, turn.text] for turn in dialogue.turns] for dialogue in data.splits[split]}
        if changed := [id for id, turns in asked.items() if now.get(id, [])[: len(turns)] != turns]:
            return InputError(f"The dialogue '{changed[0]}' of {record.dataset_folder} has changed since the run.")
        return _by_name((id, data.fields[split].get(id, {})) for id in asked)


def _by_name(dialogues: Iterable[tuple[str, Mapping[str, str]]]) -> ByName:
    by_name: ByName = {}
    for id, fields in dialogues:
        for name, value in fields.items():
            by_name.setdefault(name, {})[id] = value
    return by_name


def marked_must_pass(fields: DialogueFields) -> set[str]:
    """The dialogues with a yes in `must_pass`. Raises `InputError` for a value that is neither yes nor no."""
    return {id for name in named(MUST_PASS, fields.stored) for id in marked_by(fields, name)}


def marked_by(fields: DialogueFields, rule: str) -> set[str]:
    """The dialogues with `FIELD=VALUE` or, for a bare `FIELD`, with a yes in it."""
    name, has_value, wanted = (part.strip() for part in rule.partition("="))
    field = fields.find(name)
    if field is None:
        raise unknown("field", name, fields.readable)
    values = {id: value.strip() for id, value in fields.values(field).items()}
    if has_value:
        return {id for id, value in values.items() if value.casefold() == wanted.casefold()}
    return {id for id, value in values.items() if _is_yes(value, field, id)}


def _is_yes(value: str, field: str, dialogue: str) -> bool:
    try:
        return _YES_OR_NO.validate_python(value.removesuffix(".0") or False)
    except ValidationError:
        raise InputError(f"the {field} of dialogue '{dialogue}' is neither true nor false.") from None
