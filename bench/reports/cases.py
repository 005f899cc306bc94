"""`--cases`: a case study of chosen dialogues, with what each system made of them."""

from collections.abc import Iterator, Sequence

from ...core.errors import InputError, listed
from ...core.plurals import counted
from ..analysis.results import Table
from ..analysis.view import View
from ..store.folder import context_of
from ..tasks.abilities import TalkTask
from .rows import Row, about_table
from .sheet import Sheet

_ITEMS_SHOWN, _TURNS_SHOWN = 3, 6
_LEGEND = "Each system's output is from its first seed."


class Cases:
    def __init__(self, tables: Sequence[Table], ids: Sequence[str]) -> None:
        """An id is an example's, or a dialogue's for all its examples. Raises `InputError` if no table has it.

        Of the protocols that score it, the first is shown.
        """
        self._found: dict[tuple[str, str, str], tuple[Table, list[Row]]] = {}
        examples = {table: _examples(table) for table in tables}
        for id in ids:
            for table, known in examples.items():
                own = [each for each in known if id.casefold() in (each["id"].casefold(), each["dialogue"].casefold())]
                if own:
                    self._found.setdefault((id, table.data, table.about.task), (table, own))
        if missing := [id for id in ids if not any(id == key[0] for key in self._found)]:
            usual = [each["id"] for own in examples.values() for each in own]
            raise InputError(
                f"These runs score no example or dialogue {listed(missing)}. --per-example lists their ids, which look "
                f"like {usual[0]}."
            )

    @property
    def rows(self) -> list[Row]:
        """One for each example and system."""
        return [
            {"id": each["id"], "system": entry.label, **about_table(table), "label": each["label"], **answer}
            for table, own in self._found.values()
            for each in own
            for entry, answer in zip(table.entries, each["answers"], strict=True)
        ]

    def sheets(self, view: View) -> Iterator[Sheet]:
        """One for each id, dataset and task. A dialogue's turns are given once, up to each of its examples."""
        for (id, _, _), (table, own) in self._found.items():
            dialogues = table.entries[0].runs[0].folder.dialogues()
            rows: list[list[str]] = []
            rules, told = set(), 0
            for each in own:
                turns = context_of(each["dialogue"], each["turn"], dialogues)
                rules.add(len(rows))
                if table.task.per_turn and not told and len(turns) > _TURNS_SHOWN:
                    told = len(turns) - _TURNS_SHOWN
                    rows.append(["", f"({counted(told, 'earlier turn')})"])
                rows += [[speaker.capitalize(), text] for speaker, text in turns[told:]]
                told = len(turns)
                rules.add(len(rows))
                rows.append(["Reference", each["label"]])
                for entry, answer in zip(table.entries, each["answers"], strict=True):
                    note = f" ({answer['note']})" if answer["note"] else ""
                    rows.append([view.names.system(entry), (answer["prediction"] or "(nothing)") + note])
            title = f"{table.task.title} on {view.names.data(table)}: case {id}"
            yield Sheet(title, ["", ""], rows, (0, 1), legend=_LEGEND, wrapped=(1,), rules=rules)


def _examples(table: Table) -> list[Row]:
    found: dict[str, Row] = {}
    separator = " / " if isinstance(table.task, TalkTask) else "; "
    for entry in table.entries:
        for case, line in entry.first.examples():
            label, prediction, _, note = table.task.describe(case, line, _ITEMS_SHOWN)
            about = {"id": case.id, "dialogue": case.dialogue, "turn": case.turn, "label": "; ".join(label)}
            answer = {
                "prediction": separator.join(prediction),
                "note": note,
            }
            found.setdefault(case.id, about | {"answers": []})["answers"].append(answer)
    return list(found.values())
