"""`label fill`: keeps extractors' answers as labels of the chats that no person has labelled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core.errors import InputError, Stopped
from ...core.plurals import counted
from ...datasets import Dataset, Dialogue, Preferences
from ...datasets.examples import sample_ids
from ...datasets.model import LoggedDialogue
from ...datasets.own.label_files import LabelFile, StoredLabel
from ...systems.progress import Progress
from ..config.declaring import takes
from ..config.label_options import FillArguments
from ..config.run_config import configure
from ..config.run_options import Models
from ..run.contexts import with_contexts
from ..run.executors.serial import run_serially
from ..run.progress_bars import Bars
from ..store.folder import Run
from ..store.output import write
from ..tasks.base import Line, is_unanswered
from .turns import CustomerTurn, load_for_labelling, open_chats


@takes(FillArguments)
def fill_labels(arguments: FillArguments) -> str:
    """Ask extractors for the filters after each of the customers' turns, and keep their answers in the folder.

    An answer is a turn's label where there is no better one, and no other extractor disagrees. Tables call it
    model-labelled.

    Returns:
        What was kept, to print.

    Raises:
        InputError: For a bad folder, system or setting, before any extractor is asked.
    """
    dataset = load_for_labelling(arguments.folder)
    chats = open_chats(dataset)
    sample = sample_ids((chat[0].dialogue.id for chat in chats), arguments.limit)
    turns = [turn for chat in chats for turn in chat if turn.dialogue.id in sample]
    if not turns:
        raise InputError(f"Every chat of {arguments.folder} has its labels.")
    questions = _as_test_split(turns, dataset)
    with TemporaryDirectory() as out:
        given = arguments.given(Models)
        config = configure(
            systems=arguments.systems, datasets=arguments.folder.resolve(), tasks="extract", out=out, **given
        )
        jobs = with_contexts(config, Progress() if arguments.quiet else Bars(), loader=lambda *_: questions)
        runs, failures = run_serially(config, [(job, context) for job, context in jobs if job.asked])
        answers = [_answers_of(run) for run in runs]
        sentences = [_keep(run, given, turns, arguments.folder) for run, given in zip(runs, answers, strict=True)]
    if failures:
        raise Stopped(" ".join([*sentences, *failures]))
    if not any(answers):
        raise InputError(" ".join(sentences))
    return "\n".join(sentences)


def _as_test_split(turns: Sequence[CustomerTurn], dataset: Dataset) -> Dataset:
    """The dataset with a test dialogue that ends on each turn. Its empty label is never scored."""
    dialogues: list[Dialogue] = [
        LoggedDialogue(turn.key, turn.dialogue.turns[: turn.place + 1], Preferences(())) for turn in turns
    ]
    return replace(dataset, splits={**dataset.splits, "test": dialogues}, fields={}, label_sources={})


def _without_silences(answers: Mapping[str, Line], turns: Sequence[CustomerTurn]) -> dict[str, Line]:
    """No filter, after a turn that had some, is no label. A service that does not search on "thanks" answers so."""
    kept, has_filtered = {}, False
    for turn in turns:
        has_filtered &= turn.number > 1
        if turn.key in answers and (answers[turn.key] or not has_filtered):
            kept[turn.key] = answers[turn.key]
            has_filtered |= bool(answers[turn.key])
    return kept


def _answers_of(run: Run) -> dict[str, Line]:
    """By turn. A run that found no filter at all has none."""
    answers = {line["id"]: line["filters"] for line in run.folder.predictions() if not is_unanswered(line)}
    return answers if any(answers.values()) else {}


def _keep(run: Run, answers: Mapping[str, Line], turns: Sequence[CustomerTurn], folder: Path) -> str:
    if not answers:
        return " ".join([f"{run.record.label} found no filter in any chat, so it gives no labels.", *run.record.notes])
    file = LabelFile.of_extractor(folder, run.record.label)
    earlier = {label.key: label.filters for _, label in file.read()}
    answers = _without_silences(answers, turns)
    labels = [
        StoredLabel(key=turn.key, dialogue=turn.dialogue.id, turn=turn.number, filters=answers[turn.key])
        for turn in turns
        if turn.key in answers and answers[turn.key] != earlier.get(turn.key)
    ]
    write(file.path, file.with_added(labels))
    kept = f"{file.path} has the answers of {run.record.label} for {len(answers):,} of {counted(len(turns), 'turn')}."
    return " ".join([kept, *run.record.notes])
