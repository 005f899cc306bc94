"""`--cases`: a case study of chosen dialogues, with each system's output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....core.errors import InputError, listed
from ....core.plurals import counted
from ...analysis.results import Table
from ...analysis.view import View
from ...store.folder import context_of
from ...tasks.abilities import TalkTask
from ..model import Column, DataRow, ReportTable, Section
from .examples import Example, examples_of
from .score_rows import table_fields

_ITEMS_SHOWN, _TURNS_SHOWN = 3, 6
_COLUMNS = (Column("", "text"), Column("", "wrapped"))


class _Study(NamedTuple):
    id: str
    table: Table
    examples: list[list[Example]]
    """Each example, once for each of the table's systems."""


class Cases:
    def __init__(self, tables: Sequence[Table], ids: Sequence[str]) -> None:
        """An id is an example's, or a dialogue's for all its examples. Raises `InputError` if no table has it.

        Of the protocols that score it, the first is shown.
        """
        examples = {table: _examples(table) for table in tables}
        self._studies: dict[tuple[str, str, str], _Study] = {}
        for id in ids:
            for table, of_table in examples.items():
                if chosen := [of_systems for of_systems in of_table if _has_id(of_systems[0], id)]:
                    self._studies.setdefault((id, table.data, table.task.name), _Study(id, table, chosen))
        if missing := [id for id in ids if not any(id == study.id for study in self._studies.values())]:
            raise InputError(
                f"These runs score no example or dialogue {listed(missing)}. --per-example lists their ids, which look "
                f"like {examples[tables[0]][0][0].case.id}."
            )

    @property
    def rows(self) -> list[DataRow]:
        """One for each example and system."""
        return [
            {"id": example.case.id, "system": entry.label, **table_fields(table)}
            | {"label": "; ".join(example.description.label), "prediction": _prediction(example, table)}
            | {"note": example.description.note}
            for _, table, examples in self._studies.values()
            for of_systems in examples
            for entry, example in zip(table.entries, of_systems, strict=True)
        ]

    def tables(self, view: View) -> Iterator[ReportTable]:
        """One for each id, dataset and task."""
        for study in self._studies.values():
            title = f"{study.table.task.title} on {view.names.data(study.table)}: case {study.id}"
            sections = [section for section in _sections(study, view) if section.rows]
            yield ReportTable(title, _COLUMNS, sections, legend=["Each system's output is from its first seed."])


def _sections(study: _Study, view: View) -> Iterator[Section]:
    """For each example: the turns since the last one, and then the reference and the outputs."""
    table, turns_shown = study.table, 0
    dialogues = table.entries[0].runs[0].folder.dialogues()
    for of_systems in study.examples:
        case, _, description, _ = of_systems[0]
        turns = context_of(case.dialogue, case.turn, dialogues)
        context = [[speaker.capitalize(), text] for speaker, text in turns[turns_shown:]]
        if table.per_turn and not turns_shown and len(turns) > _TURNS_SHOWN:
            context[:-_TURNS_SHOWN] = [["", f"({counted(len(turns) - _TURNS_SHOWN, 'earlier turn')})"]]
        turns_shown = len(turns)
        outputs = [["Reference", "; ".join(description.label)]]
        for entry, example in zip(table.entries, of_systems, strict=True):
            note = f" ({example.description.note})" if example.description.note else ""
            outputs.append([view.names.system(entry), (_prediction(example, table) or "(nothing)") + note])
        yield from (Section.of(context), Section.of(outputs))


def _examples(table: Table) -> list[list[Example]]:
    by_id: dict[str, list[Example]] = {}
    for entry in table.entries:
        for example in examples_of(table, entry.first, (), _ITEMS_SHOWN):
            by_id.setdefault(example.case.id, []).append(example)
    return list(by_id.values())


def _has_id(example: Example, id: str) -> bool:
    return id.casefold() in (example.case.id.casefold(), example.case.dialogue.casefold())


def _prediction(example: Example, table: Table) -> str:
    return (" / " if isinstance(table.task, TalkTask) else "; ").join(example.description.prediction)
