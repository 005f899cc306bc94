"""`rate`: a blind sheet of responses for people to rate, and the scores from the sheets that they fill in."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, Field

from ...core.digest import digest
from ...core.errors import InputError, some
from ...core.plurals import counted
from ...core.reading import File
from ...core.versioned import read_versioned
from ...datasets.files.fields import Fields, Text
from ...datasets.files.user_file import UserFile
from ...metrics.stats.agreement import fleiss_kappa
from ..analysis.names import Known, built_in
from ..analysis.results import Table, gather, stored_runs
from ..analysis.view import View
from ..config.arguments import SheetArguments
from ..config.declaring import takes
from ..reports.model import NO_VALUE, Column, Document, ReportTable, Section, columns
from ..reports.output import Output
from ..reports.writers import render
from ..store.folder import context_of
from ..store.migrations.runs import dataset_of_key
from ..store.output import require_text_ending, write
from ..tasks.registry import JUDGED_TASKS, TALK_TASKS

FORMAT_VERSION = 1
ASPECTS = ("fluency", "informativeness")
SCALE = (1, 2, 3)


class Key(BaseModel):
    """What the raters must not see."""

    format_version: int = FORMAT_VERSION
    signature: str
    dataset: str = ""
    systems: list[str]
    rows: dict[str, list[str]] = Field(min_length=1)
    """The systems that gave each row's response."""
    examples: dict[str, str]


class _Rated(Fields):
    """A row of a filled sheet."""

    id: Text
    fluency: Text = ""
    informativeness: Text = ""
    context: Text = ""
    response: Text = ""


class Filled(NamedTuple):
    """What one rater gave one response."""

    ratings: list[int]
    """For each of `ASPECTS`."""
    context: str
    response: str | None
    """None if the sheet has lost that column."""


@takes(SheetArguments)
def export_sheet(arguments: SheetArguments) -> int:
    """Write a blind sheet of responses for people to rate, from each system's first seed.

    It has every turn of some dialogues. The turns come in a random order, and so do the systems within each. Equal
    responses share a row.

    Returns:
        The number of rows.

    Raises:
        InputError: If one of the two files exists, or the runs are not for exactly one set of examples.
    """
    rated = {name: task for name, task in JUDGED_TASKS.items() if name not in TALK_TASKS}
    view = View.of(arguments.model_dump(include={"datasets", "systems"}) | {"tasks": [*rated], "protocol": "standard"})
    sheet, key, dialogues = arguments.sheet, arguments.key, arguments.dialogues
    require_text_ending(sheet, "A sheet is CSV, which any spreadsheet opens: end its name in .csv.")
    if dialogues < 1 or sheet.resolve() == key.resolve():
        raise InputError("A sheet needs at least one dialogue, and a key in a file of its own.")
    for path in (sheet, key):
        if path.exists():
            raise InputError(f"{path} exists, and ratings may depend on it. Choose another name, or delete it.")
    table = _only(view.select(gather(stored_runs(arguments.folder)).tables))
    entries = [entry for entry in table.entries if view.systems or not entry.trivial] or table.entries
    runs = {entry.label: entry.first.stored for entry in entries}
    labels, turns = runs[entries[0].label].labels, entries[0].runs[0].folder.dialogues()
    responses = {label: rated[table.task.name].predicted_turns(run) for label, run in runs.items()}
    rng = Random(arguments.seed)
    chosen = set(rng.sample(list(turns), min(dialogues, len(turns))))
    places = [place for place, label in enumerate(labels) if label["dialogue"] in chosen]

    secret = Key.model_construct(signature=table.signature, systems=list(runs), rows={}, examples={})
    secret.dataset = table.record.dataset
    rows = []
    for place in rng.sample(places, len(places)):
        authors: dict[str, list[str]] = {}
        for label in rng.sample(list(runs), len(runs)):
            authors.setdefault(" ".join(text for _, text in responses[label][place]), []).append(label)
        earlier = context_of(labels[place]["dialogue"], labels[place]["turn"], turns)
        context = "\n".join(f"{speaker}: {text}" for speaker, text in earlier)
        for response, who in authors.items():
            id = f"r{digest(labels[place]['id'], response)[:10]}"  # a spreadsheet would make 12e34 a number
            rows.append({"id": id, "context": context, "response": response, **dict.fromkeys(ASPECTS, "")})
            secret.rows[id], secret.examples[id] = who, labels[place]["id"]
    write(key, secret.model_dump_json(indent=1) + "\n")
    text = render(Document(rows=rows), "csv") + "\n"
    write(sheet, text.encode("utf-8-sig", "replace"))  # Excel needs the mark to see UTF-8
    return len(rows)


def _only(tables: Sequence[Table]) -> Table:
    if len(tables) != 1:
        listed = ", ".join(table.data for table in tables)
        raise InputError(
            f"A sheet is for one set of responses, and there are: {listed}. Use --datasets, or a subfolder."
        )
    return tables[0]


def read_ratings(key: str | Path, sheets: str | Path | Sequence[str | Path]) -> Output:
    """Score the sheets that raters have filled in.

    Args:
        key: The file that `export_sheet` wrote with the sheet.
        sheets: One for each rater.

    Returns:
        Each system's mean fluency and informativeness, and Fleiss' kappa, to print or `render`.

    Raises:
        InputError: If a sheet has a row that is missing, unknown, or not rated 1, 2 or 3.
    """
    secret = read_key(key)
    raters, notes = read_sheets(secret, [sheets] if isinstance(sheets, str | Path) else sheets)
    rows = []
    for system in secret.systems:
        ids = [id for id, authors in secret.rows.items() if system in authors]
        given = {a: [[rater[id].ratings[place] for rater in raters] for id in ids] for place, a in enumerate(ASPECTS)}
        rows.append(
            {"system": system, "responses": len(ids), "raters": len(raters)}
            | {aspect: fmean(map(fmean, ratings)) for aspect, ratings in given.items()}
            | {"kappa": fleiss_kappa([row for ratings in given.values() for row in ratings])}
            | {f"kappa_{aspect}": fleiss_kappa(ratings) for aspect, ratings in given.items()}
        )
    figures = {**{aspect: aspect for aspect in ASPECTS}, "kappa": "kappa"}
    figures |= {f"kappa_{aspect}": f"kappa ({aspect})" for aspect in ASPECTS}
    turns = counted(len({*secret.examples.values()}), "turn")
    title = f"{counted(len(raters), 'rater')}, {turns}, on a scale of 1 to 3"
    legend = "kappa is Fleiss', over both aspects' ratings."
    if any(None in row.values() for row in rows):
        legend += " It is undefined for one rater, and where every rating is the same."

    def table(names: Sequence[str]) -> ReportTable:
        cells = (
            [name, *(NO_VALUE if row[field] is None else f"{row[field]:.2f}" for field in figures)]
            for name, row in zip(names, rows, strict=True)
        )
        headings = [Column("system", "text"), *columns("number", *figures.values())]
        return ReportTable(title, headings, [Section.of(cells)], [legend], notes=notes)

    display_names = [built_in("systems").get(name, Known(name)).name for name in secret.systems]
    return Output(rows, [table(secret.systems)], [table(display_names)])


def read_key(path: str | Path) -> Key:
    key = read_versioned(File.read(Path(path)), Key, FORMAT_VERSION)
    key.dataset = key.dataset or dataset_of_key(key.signature)
    return key


def read_sheets(key: Key, sheets: Sequence[str | Path]) -> tuple[list[dict[str, Filled]], list[str]]:
    """Each rater's rows by id, and notes on how the files were read. Raises `InputError`."""
    if not sheets or len({Path(sheet).expanduser().resolve() for sheet in sheets}) < len(sheets):
        raise InputError("Give each rater's sheet once.")
    files = [UserFile(Path(sheet)) for sheet in sheets]
    return [_ratings(file, key) for file in files], [note for file in files for note in file.notes]


def _ratings(file: UserFile, key: Key) -> dict[str, Filled]:
    rows = [file.parse(_Rated, *placed) for placed in file.records(*([name] for name in ("id", *ASPECTS)))]
    filled = [(row.id.lower(), [row.fluency, row.informativeness]) for row in rows]
    counts = Counter(id for id, _ in filled)
    rated = {id for id, cells in filled if all(cells)}
    for ids, trouble in (
        ([id for id in counts if id not in key.rows], "not in the key, which may be another sheet's"),
        ([id for id, count in counts.items() if count > 1], "there twice"),
        ([id for id in key.rows if id not in rated], "missing or not fully rated"),
    ):
        if ids:
            raise InputError(f"{file.name}: {some(ids, 'row')} {trouble}.")
    has_responses = any(row.response for row in rows)
    return {
        id: Filled(
            [_rating(cell, f"{file.name}, row {id}") for cell in cells],
            row.context,
            re.sub(r"^'(?=[=+@-])", "", row.response) if has_responses else None,
        )
        for row, (id, cells) in zip(rows, filled, strict=True)
    }


def _rating(cell: str, where: str) -> int:
    whole, _, decimals = cell.lstrip("'").replace(",", ".").partition(".")
    if whole not in map(str, SCALE) or decimals.strip("0"):
        raise InputError(f"{where}: a rating is 1, 2 or 3, not '{cell[:20]}'.")
    return int(whole)
