"""Writes a saved folder, and checks that it answers as the system did before it takes the place of an older one."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from uuid import uuid4

from ...core.errors import InputError, listed
from ...core.libraries import own_version
from ...core.plugins.permission import before_user_code
from ...core.plugins.watching import Watch, gathering, ignore
from ...core.writing import UNFINISHED, writing_to
from ...datasets import Dataset, Query
from ...datasets.examples import sample_dialogues
from ...datasets.titles.typed import ordinary_uses
from ...systems import Context, Ranking, Settings, System
from ...systems.base import Prediction
from ...systems.neural.hub import LOCAL_MODEL, pinning
from ...systems.presets import flatten
from ...systems.progress import Progress
from ...systems.saved.data import DataReader, write_catalogue
from ...systems.saved.manifest import Manifest, SavedFolder, SavedTask, foreign_file, seal
from ...systems.saved.quoting import has_turns, turns_of
from ...systems.saved.restoring import Restored
from ...systems.saved.seen import write_seen
from ...systems.saved.user_files import UserFiles
from ...systems.saved.writing import REFITTED, Fitted, TaskWriter, fit_for_saving, predict_in_order
from ..tasks.registry import TASKS

TITLE_WORDS = "data/title-words.json"
"""How often the training text has each title's words in their ordinary sense. Linking a chat needs it."""
_FILES_NAMED = 20
_TRIAL_DIALOGUES, _TRIAL_QUERIES, _TRIAL_CALLS = 8, 16, 2
"""The queries on which a saved system is tried. One that calls an LLM or a service gets fewer, which may cost money."""


class Part(NamedTuple):
    """One task of the system to save."""

    make: Callable[[], System[Any]]
    context: Context


@dataclass(frozen=True)
class SaveResult:
    """What `save` has written. Printing it gives a summary.

    Attributes:
        path: The folder.
        name: The system's label.
        tasks: What it can be asked.
        size: In bytes.
        holds_training_text: Whether the folder has text of the training dialogues.
        has_code: Whether loading it needs `allow_code`.
        notes: Sentences on what it holds and needs.
    """

    path: Path
    name: str
    tasks: tuple[str, ...]
    size: int
    holds_training_text: bool
    has_code: bool
    notes: tuple[str, ...]

    def __str__(self) -> str:
        saved = f"Saved {self.name} for {' and '.join(self.tasks)} in {self.path} ({self.size / 1e6:,.2f} MB)."
        return "\n".join([saved, *self.notes])


def write_saved(
    output: Path, system: str, label: str, dataset: Dataset, parts: Mapping[SavedTask, Part], *, keep_text: bool
) -> SaveResult:
    """Fit each part, and save them as one system. `system` is its name as `--systems` takes it."""
    with _replacing_folder(output) as folder:
        manifest, fitted, copied = fill_folder(folder, system, label, dataset, parts, keep_text=keep_text)
        saved = SavedFolder(folder)
        saved.name = str(output)
        # From an empty working folder, a plug-in that reads a file by a relative path fails now, and not elsewhere.
        with TemporaryDirectory() as empty, chdir(empty) if manifest.has_code else nullcontext():
            for task, each in fitted.items():
                _require_same_answers(saved, task, each, parts[task].context)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    notes = tuple(_notes(manifest, copied))
    return SaveResult(output, label, tuple(parts), size, manifest.holds_training_text, manifest.has_code, notes)


def fill_folder(
    folder: Path,
    system: str,
    label: str,
    dataset: Dataset,
    parts: Mapping[SavedTask, Part],
    *,
    keep_text: bool = False,
    trials: int = _TRIAL_QUERIES,
) -> tuple[Manifest, dict[SavedTask, Fitted], list[Path]]:
    """Fit each part, and write all the files. Return the manifest, the parts, and the user's files that were copied."""
    watches: set[Watch] = set()
    code: list[str] = []
    fitted: dict[SavedTask, Fitted] = {}
    with gathering(watches), before_user_code(code.append), pinning({}) as models:
        for task, (make, context) in parts.items():
            queries = _trial_queries(make(), dataset, task, trials)
            fitted[task] = fit_for_saving(make, TASKS[task].training_data(dataset), context, queries)
    revisions = {model: commit for model, commit in models.items() if commit != LOCAL_MODEL}
    files = UserFiles(
        folder, watches, {*code, *(models.keys() - revisions.keys())}, [dataset.folder] if dataset.folder else []
    )
    writer = TaskWriter(folder, files, keep_text=keep_text)
    first, context = next(iter(fitted.values())), next(iter(parts.values())).context
    write_catalogue(folder, first.data)
    write_seen(folder, [each.data for each in fitted.values()])
    is_linked = any(TASKS[task].per_turn for task in parts)
    (folder / TITLE_WORDS).write_bytes(json.dumps(ordinary_uses(first.data) if is_linked else {}).encode())
    tasks = {task: writer.write(each) for task, each in fitted.items()}
    name = files.moved(system)
    copies_hold_text = _check_copies(files.copied, dataset)
    is_trained = any(each.system.uses_hardware and each.cache.stages for each in fitted.values())
    manifest = Manifest(
        crsbench=own_version(),
        name=label,
        system=name,
        system_version=first.system.version,
        dataset=dataset.name,
        seed=context.seed,
        precision=context.hardware.precision if is_trained else None,
        has_code=bool(code or watches),
        holds_training_text=writer.holds_training_text or copies_hold_text,
        revisions=revisions,
        tasks=tasks,
    )
    seal(folder, manifest)
    return manifest, fitted, files.copied


def _check_copies(copied: Sequence[Path], dataset: Dataset) -> bool:
    """Whether the user's files hold training text. Raises `InputError` if one of them holds test dialogues."""
    if not copied:
        return False
    training = turns_of([*dataset.splits["train"], *dataset.splits["valid"]])
    test = turns_of(dataset.splits["test"]) - training
    for file in copied:
        if has_turns(file, test):
            raise InputError(f"The system reads {file}, which has text of the test dialogues. Nothing was saved.")
    return any(has_turns(file, training) for file in copied)


def _trial_queries(system: System[Any], dataset: Dataset, task: SavedTask, trials: int) -> list[Query]:
    """A few queries from the validation dialogues, or else from the training ones."""
    dialogues = sample_dialogues(dataset.splits["valid"] or dataset.splits["train"], _TRIAL_DIALOGUES)
    queries = [query for query, _ in TASKS[task].questions(dialogues, dataset) if query.speaker != "seeker"]
    count = _TRIAL_CALLS if system.llms() or system.services() else trials
    return queries[:: max(len(queries) // count, 1)][:count]


def restored_again(
    folder: SavedFolder, task: SavedTask, settings: Settings, context: Context, kind: type[System[Any]] | None = None
) -> Restored:
    """The system in a folder that was just written. The secrets that the folder lacks come from `settings`."""
    values = flatten(settings.model_dump())
    secrets = {key: values[key] for key in folder.manifest.tasks[task].hidden}
    restored = Restored(folder, task, secrets, allow_code=True, kind=kind)
    restored.fit(DataReader(folder), replace(context, progress=Progress()))
    return restored


def _require_same_answers(folder: SavedFolder, task: SavedTask, fitted: Fitted, context: Context) -> None:
    try:
        restored = restored_again(folder, task, fitted.system.settings, context)
        again = predict_in_order(restored.predict, fitted.queries)
    except FileNotFoundError as error:
        missing = Path(error.filename or "a file").name
        raise InputError(
            f"{folder.manifest.name} was not saved: once it is restored, it does not find {missing}. "
            "Name that file in a setting, or keep it beside the code and open it through __file__. "
            "Hidden files, secrets and a dataset's own files are never copied."
        ) from error
    # A copy of a back end's code has no cached replies, and an LLM need not repeat itself.
    may_vary = fitted.system.is_live or (fitted.system.llms() and folder.manifest.has_code)
    if not may_vary and list(map(_answer, again)) != list(map(_answer, fitted.predictions)):
        raise InputError(
            f"{folder.manifest.name} answers otherwise in {task} once it is restored, so it was not saved. Let its fit "
            "keep what it learns in a stage of context.cache, and draw all that is random from context.seed."
        )


def _answer(prediction: Prediction) -> object:
    """A prediction without its cost and details, and without scores, whose last digits may vary."""
    if isinstance(prediction, Ranking):
        return list(prediction.items), list(prediction.titles)
    return {name: value for name, value in vars(prediction).items() if name not in ("usage", "details")}


def _notes(manifest: Manifest, copied: Sequence[Path]) -> Iterator[str]:
    if manifest.holds_training_text:
        yield f"It holds text of {manifest.dataset}'s training dialogues, so share it only as you would share those."
    else:
        yield "It holds no training dialogue's text. It has their ids, items and labels, and may have single words."
    if manifest.revisions:
        yield f"These models come from the hub, at the same revisions: {', '.join(manifest.revisions)}."
    if copied:
        yield f"It holds copies of: {listed([file.name for file in copied], _FILES_NAMED)}."
    if any(REFITTED in entry.notes for entry in manifest.tasks.values()):
        yield REFITTED
    if manifest.has_code:
        yield "Loading it runs code of yours, and so needs --allow-code."
    if hidden := sorted({key for entry in manifest.tasks.values() for key in entry.hidden}):
        yield f"These settings may have a secret, so they must be given again on loading: {', '.join(hidden)}."


def require_replaceable(output: Path) -> None:
    """Raise `InputError` unless `output` is new, is empty, or has a saved system and nothing else."""
    if not output.exists():
        return
    if not output.is_dir():
        raise InputError(f"{output} is a file. Give --output a folder.")
    if name := foreign_file(output):
        raise InputError(f"{output} has {name}, which is no part of a saved system. Choose another --output.")


@contextmanager
def _replacing_folder(output: Path) -> Iterator[Path]:
    """Give a new folder to fill, which then takes the place of `output`. After a failure the old one is still there."""
    target = output.expanduser().resolve()
    require_replaceable(target)
    new, old = (target.with_name(f".{target.name}.{uuid4().hex[:8]}{UNFINISHED}") for _ in range(2))
    try:
        new.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {output}: {error.strerror}. Change --output.") from error
    ignore(new)
    try:
        with writing_to(output):
            yield new
        require_replaceable(target)
        if target.exists():
            target.rename(old)
        new.rename(target)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)
