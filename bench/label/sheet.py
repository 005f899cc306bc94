"""`label export` and `label merge`: a sheet of proposed labels for a person to check, and their way back."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...core.errors import InputError
from ...core.plurals import counted
from ...datasets import FilterKey
from ...datasets.files.fields import MISSING, Fields, Text
from ...datasets.files.user_file import UserFile
from ...datasets.filters import grouped, squeezed
from ...datasets.own.label_files import LabelFile, StoredLabel
from ...datasets.own.minimums import unsettled_keys
from ...datasets.values import read_value
from ..config.declaring import takes
from ..config.label_options import LabelSheetArguments, MergeArguments
from ..reports.model import Document
from ..reports.writers import render
from ..store.output import require_text_ending, write
from .cells import NO_FILTER, cell_of, label_in, mark_of
from .choosing import Choice, is_disputed, most_useful
from .turns import CustomerTurn, load_for_labelling, open_chats, turns_by_chat

_CHECKED = FilterKey("checked", type="boolean")
_TICKS = ("x", "ok", "✓", "✔", "☑", "✅")
_MOST_FAULTS = 20
_ID_START = "t"
"""A spreadsheet would make a number of an id such as 12e34."""


class _Row(Fields):
    """A row of a filled sheet. The columns that are only there to be read may have been changed or deleted."""

    other_names = {"note": "notes comment comments"}
    id: Text
    filters: Text
    checked: Text
    note: Text = ""
    chat: object = None
    turn: object = None
    assistant: object = None
    customer: object = None
    proposals: object = None
    why: object = None


class _Verdict(NamedTuple):
    label: StoredLabel | None
    """None for a row that was not checked."""
    is_changed: bool


@takes(LabelSheetArguments)
def export_labels(arguments: LabelSheetArguments) -> str:
    """Write a sheet of the chats most worth a person's time, with a proposal for each of the customer's turns.

    They are those whose logged calls and extractors' answers disagree, and those with rare keys.

    Returns:
        How to fill it in, to print.

    Raises:
        InputError: If the sheet exists, or no chat is left to label.
    """
    sheet = arguments.sheet
    require_text_ending(sheet, "A sheet is CSV, which any spreadsheet opens: end its name in .csv.")
    if sheet.exists():
        raise InputError(f"{sheet} exists, and may hold someone's work. Choose another name, or delete it.")
    dataset = load_for_labelling(arguments.folder)
    chosen = most_useful(open_chats(dataset), arguments.dialogues)
    if not chosen:
        raise InputError(f"Every chat of {arguments.folder} has its labels.")
    rows = [row for choice in chosen for row in _rows(choice, unsettled_keys(dataset.space))]
    write(sheet, (render(Document(rows=rows), "csv") + "\n").encode("utf-8-sig", "replace"))  # Excel needs the mark
    disputed = sum(is_disputed(turn) for choice in chosen for turn in choice.chat)
    return (
        f"Wrote {counted(len(chosen), 'chat')} to {sheet}. The proposals disagree in {disputed:,} of its "
        f"{counted(len(rows), 'row')}.\n"
        "Under filters, a row has all that the customer wants after that turn. Correct it or, if it is right, put an x "
        "under checked.\n"
        f"Write filters as in a=this|that; b<=500; c=!not this, or {NO_FILTER} for none. The keys are:\n"
        + "\n".join(
            f"  {key.name}: {'|'.join(key.values) or f'{key.type} {key.unit}'.strip()}" for key in dataset.space.keys
        )
    )


def _rows(choice: Choice, keys: Mapping[str, FilterKey]) -> Iterator[dict[str, object]]:
    for turn in choice.chat:
        proposals, origin = turn.sources
        best = next((each for each in proposals if each.origin == origin), next(iter(proposals), None))
        cell = cell_of(best.filters, keys) if best else ""
        rivals = (f"{each.extractor or each.origin}: {cell_of(each.filters, keys)}" for each in proposals)
        yield {
            "id": f"{_ID_START}{turn.key}-{mark_of(cell)}",
            "chat": turn.dialogue.id,
            "turn": turn.number,
            "assistant": turn.dialogue.turns[turn.place - 1].text if turn.place else "",
            "customer": turn.dialogue.turns[turn.place].text,
            "filters": cell,
            "checked": "",
            "note": "",
            "proposals": " / ".join(rivals) if is_disputed(turn) else "",
            "why": choice.why if turn.number == 1 else "",
        }


@takes(MergeArguments)
def merge_labels(arguments: MergeArguments) -> str:
    """Add a sheet's labels to the folder: those of the rows that a person has corrected, or marked as checked.

    Returns:
        What was added, to print.

    Raises:
        InputError: Names the rows that have a mistake. Nothing is added until there is none.
    """
    dataset = load_for_labelling(arguments.folder)
    turns = {turn.key: turn for chat in turns_by_chat(dataset) for turn in chat}
    sheet, keys = UserFile(arguments.sheet), unsettled_keys(dataset.space)
    verdicts: dict[str, _Verdict] = {}
    faults, skipped = [], 0
    for where, record in sheet.records(["id"], ["filters"], ["checked"]):
        try:
            verdict = _verdict(where, sheet.parse(_Row, where, record), turns, keys)
        except InputError as error:
            faults.append(str(error))
            continue
        skipped += verdict.label is None
        if verdict.label and verdicts.setdefault(verdict.label.key, verdict).label != verdict.label:
            faults.append(f"{where}: an earlier row has the same id, and other filters or another note. Keep one.")
    if faults:
        shown = [f"Nothing was merged. Mend {counted(len(faults), 'row')}, and merge again.", *faults[:_MOST_FAULTS]]
        raise InputError("\n".join(shown))
    if not verdicts:
        raise InputError(f"{sheet.name} has no row that is corrected, or has an x under checked. Was it saved?")

    file = LabelFile.of_people(arguments.folder)
    earlier = {label.key: label for _, label in file.read()}
    labels = [each.label for key, each in verdicts.items() if each.label and not _is_same(each.label, earlier.get(key))]
    write(file.path, file.with_added(labels))
    changed = Counter(verdict.is_changed for verdict in verdicts.values())
    sentences = [
        f"Merged {counted(len(verdicts), 'label')}: {changed[True]:,} corrected, {changed[False]:,} confirmed."
    ]
    if replaced := sum(label.key in earlier and earlier[label.key].filters != label.filters for label in labels):
        sentences.append(f"They replace {counted(replaced, 'label')} of a person's, which {file.path} still shows.")
    if skipped:
        sentences.append(f"Not merged, since they were not checked: {counted(skipped, 'row')}.")
    return "\n".join([*sentences, *sheet.notes])


def _is_same(label: StoredLabel, earlier: StoredLabel | None) -> bool:
    return earlier is not None and (earlier.filters, earlier.note) == (label.filters, label.note)


def _verdict(where: str, row: _Row, turns: Mapping[str, CustomerTurn], keys: Mapping[str, FilterKey]) -> _Verdict:
    key, _, mark = row.id.lower().removeprefix(_ID_START).partition("-")
    if key not in turns or len(mark) != len(mark_of("")):
        raise InputError(f"{where}: id: '{row.id[:40]}' is no turn of this folder's. Was it changed, or the chat?")
    cell, note = (text if text.lower() not in MISSING else "" for text in (row.filters, row.note))
    is_changed = mark_of(cell) != mark
    checked = _is_checked(where, row.checked)
    if not (is_changed if checked is None else checked):
        return _Verdict(None, is_changed)
    turn, filters = turns[key], grouped(label_in(where, cell, keys))
    label = StoredLabel(key=key, dialogue=turn.dialogue.id, turn=turn.number, filters=filters, note=note)
    return _Verdict(label, is_changed)


def _is_checked(where: str, cell: str) -> bool | None:
    """None for a cell that says nothing. A spreadsheet's empty tick box is `FALSE`, so only a word skips a row."""
    text = squeezed(cell).removesuffix("\ufe0f")
    answer = read_value("yes" if text in _TICKS else text, _CHECKED)
    if text and text not in MISSING and (answer.excluded or not answer.is_allowed):
        raise InputError(f"{where}: checked: '{cell[:20]}' is unclear. Write x, or no to skip the row, or nothing.")
    return True if answer.text == "yes" else False if text in ("no", "n", "nein", "non") else None
