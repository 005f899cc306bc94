"""Finds the files of a user's dataset, and puts the dataset together."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from ...core.errors import InputError, listed
from ...core.plurals import counted
from ..examples import TurnTask, examples
from ..files.user_file import FORMATS, UserFile, ending
from ..filters import FilterSpace
from ..ievalm import GRAPH_FILES
from ..model import SPLITS, Dataset, Dialogue, Graph, Item, Split, TaskName
from ..overlaps import overlaps
from .catalogue import read_catalogue, read_space
from .dialogues import DialogueReader
from .kept_fields import FIELDS_FILE, private_fields
from .label_files import LABELS_FOLDER, LabelFile
from .labelling import Labeller
from .minimums import settled
from .names import dataset_name
from .splitting import SPLIT_FILE, SPLIT_NAMES, divided
from .turn_records import TurnRecordFiles

_UNREAD_ENDINGS = (".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".arrow", ".feather", ".pkl")
_NO_DATA = re.compile(r"\.|~\$|__|readme|licen[cs]e|thumbs\.db|desktop\.ini", re.IGNORECASE)
"""The starts of names that hold no data, and so need no word."""
_PARTS: dict[str, str] = {
    **SPLIT_NAMES,
    **{f"{split}_data_processed": split for split in SPLITS},  # as iEvaLM calls them
    **{name: name for name in ("graph", "filters")},
    **dict.fromkeys(("items", "catalogue", "catalog"), "items"),
    **dict.fromkeys(("dialogues", "dialogs", "conversations", "chats", "logs"), "dialogues"),
}
_FILES = "train, valid and test (or dialogues), items, graph and filters"
_Read = tuple[list[Dialogue], dict[str, dict[str, str]]]
"""A file's dialogues, and their fields by id."""


def load_folder(folder: Path, reserved: Container[str]) -> Dataset:
    """Read a folder as a dataset. Its name is the folder's, unless that is among `reserved`."""
    paths, unread = find_files(folder)
    shares = next((folder / name for name in unread if name.lower() == SPLIT_FILE and "dialogues" in paths), None)
    keep = next((folder / name for name in unread if name.lower() == FIELDS_FILE), None)
    unread = [name for name in unread if folder / name not in (shares, keep)]
    files = {part: UserFile(path) for part, path in paths.items()}
    if files.keys().isdisjoint(("valid", "test", "dialogues")):
        raise InputError(
            f"{folder} has no test.jsonl or test.csv, and no dialogues.jsonl. "
            "(For a copy of a built-in dataset, use --data-dir instead.)"
        )
    domain = re.sub(r"[-_]+", " ", dataset_name(folder.resolve().name, reserved=()))
    space = read_space(files["filters"], domain) if "filters" in files else FilterSpace()
    by_turn = TurnRecordFiles(files[part] for part in (*SPLITS, "dialogues") if part in files)
    if by_turn and files.keys().isdisjoint(("items", "graph")):
        catalogue, graph = by_turn.catalogue(folder, unread)
    else:
        catalogue, graph = read_catalogue(files.get("items"), files.get("graph"), space)
    labeller = Labeller(folder, space)
    reader = DialogueReader(catalogue, graph, space, labeller)

    def read(file: UserFile) -> _Read:
        return (by_turn.read(file, catalogue, graph), {}) if file in by_turn else reader.read(file)

    as_read, fields = _read_splits(read, files, shares)
    space, splits = settled(space, as_read)
    dialogues = [dialogue for in_split in splits.values() for dialogue in in_split]
    tasks = _tasks(dialogues, catalogue, space)
    if "recommend" not in tasks and "graph" not in files:
        graph = Graph()  # the one made from the attributes would serve no task
    name = dataset_name(folder.resolve().name, reserved)
    notes = [note for file in files.values() for note in file.notes]
    if space.keys:
        notes += [*_on_unlabelled(dialogues), *labeller.notes]
        unread = _without_label_files(folder, unread)
    if unread:
        notes.append(f"Not read: {listed(unread, most=20)}. The files of a dataset are {_FILES}.")
    overlap_notes = tuple(f"{name}: {note}" for note in overlaps(splits))
    named_notes = (*overlap_notes, *(f"{name}: {note}" for note in notes))
    dataset = Dataset(name, splits, catalogue, graph, space, notes=named_notes, tasks=tasks, fields=fields)
    private = private_fields(dataset.kept_fields, keep)
    dataset = replace(dataset, private_fields=private, label_sources=labeller.sources)
    return replace(dataset, folder=folder.resolve(), overlap_notes=overlap_notes)


def _on_unlabelled(dialogues: Sequence[Dialogue]) -> list[str]:
    unlabelled = [dialogue.id for dialogue in dialogues if dialogue.preferences is None]
    sentence = (
        f"No label, and so left out of extract: {len(unlabelled):,} of {counted(len(dialogues), 'dialogue')} "
        f"({listed(unlabelled, most=3)}). The label of a customer who has no filter is {{}}."
    )
    return [sentence] if unlabelled else []


def _without_label_files(folder: Path, unread: Sequence[str]) -> list[str]:
    """The names, with the files in `labels` that are not read in place of that folder."""
    read = {file.path for file in LabelFile.all_in(folder)}
    paths = (path for path in sorted((folder / LABELS_FOLDER).glob("*")) if not _NO_DATA.match(path.name))
    others = [name for name in unread if name != LABELS_FOLDER or not (folder / name).is_dir()]
    return [*others, *(f"{LABELS_FOLDER}/{path.name}" for path in paths if path not in read)]


def _read_splits(
    read: Callable[[UserFile], _Read], files: Mapping[str, UserFile], shares: Path | None
) -> tuple[dict[Split, list[Dialogue]], dict[Split, dict[str, dict[str, str]]]]:
    """Each split's dialogues and their fields. A `train` file beside a `dialogues` file adds to its training split."""
    splits: dict[Split, list[Dialogue]] = {}
    fields: dict[Split, dict[str, dict[str, str]]] = {}
    for split in SPLITS:
        splits[split], fields[split] = read(files[split]) if split in files else ([], {})
    if "dialogues" in files:
        dialogues, fields_by_id = read(files["dialogues"])
        for split, share in divided(dialogues, fields_by_id, shares).items():
            splits[split] += share
            fields[split] |= {id: fields_by_id[id] for id, _, _ in share if id in fields_by_id}
    return splits, fields


def _tasks(dialogues: Sequence[Dialogue], catalogue: Sequence[Item], space: FilterSpace) -> tuple[TaskName, ...]:
    """A folder with filters offers `extract`, and each other task for which its dialogues have examples."""
    if not space.keys:
        return ("recommend", "respond") if catalogue else ("respond",)
    return (*(task for task in get_args(TurnTask) if examples(dialogues, task)), "extract")


def find_files(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The file of each part that the folder has, and the names of its other files."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. A dataset is a folder with a test file, or a dialogues file.")
    paths = [path for path in sorted(folder.iterdir()) if not _NO_DATA.match(path.name)]
    by_part: dict[str, Path] = {}
    has_splits = any(_PARTS.get(_stem(path)) in ("valid", "test") for path in paths)
    for path in sorted(paths, key=_is_plain_text, reverse=True):
        part = _PARTS.get(_stem(path))
        if part == "dialogues" and has_splits:  # probably the file that the splits were made from
            continue
        if part and ending(path.name) in FORMATS and not path.is_dir():
            other = by_part.setdefault(part, path)
            if other != path and _is_plain_text(other) == _is_plain_text(path):
                raise InputError(f"{folder} has both {other.name} and {path.name}. Keep one.")
    others = [path for path in paths if path not in by_part.values()]
    lacking = {*_PARTS.values()} - by_part.keys() - ({"dialogues"} if has_splits else set())
    has_ievalms_graph = {*GRAPH_FILES} <= {path.name for path in others}
    for path in (path for path in others if not (has_ievalms_graph and path.name in GRAPH_FILES)):
        close = get_close_matches(_PARTS.get(_stem(path), _stem(path)), lacking, n=1, cutoff=0.75)
        if close and ending(path.name) in (*FORMATS, *_UNREAD_ENDINGS):
            (part,) = close
            raise InputError(f"{path} would not be read. Save it as {part}.jsonl, or as {part}.csv in UTF-8.")
    return by_part, [path.name for path in others]


def _stem(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).stem.strip()


def _is_plain_text(path: Path) -> bool:
    """Whether it is CSV or JSON Lines, which is preferred to any other file of the same part."""
    return FORMATS.get(path.suffix.lower()) in ("jsonl", "csv") and path.suffix.lower() != ".xlsx"
