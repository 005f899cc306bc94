"""`score`: outside predictions, stored as a run that every other command accepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import some
from ...core.reuse import now
from ...datasets import Dataset, InputError
from ...datasets.files.fields import as_known
from ...datasets.titles.resolver import trec_word
from ...metrics.base import Unscorable
from ...metrics.registry import MAX_CUTOFF
from ...systems.progress import Progress
from ..analysis.results import gather
from ..analysis.view import View
from ..config.arguments import ScoreArguments
from ..config.declaring import takes
from ..config.run_config import RunConfig
from ..config.run_options import EveryTurn, Examples, Out
from ..reports.report import Report
from ..run import environment
from ..run.contexts import with_contexts
from ..run.executors.serial import run_serially
from ..store.folder import Run, RunFolder
from ..store.output import make_folder
from ..store.record import Record, about_data
from ..store.reuse import reuse_lines
from ..tasks.abilities import RankingTask
from ..tasks.base import Question, StoredRun, Task, without_seekers_turns
from ..tasks.prediction_files import Pairs, open_predictions
from .selection import load_examples, task_of

_LONGEST_NAME = 200


@takes(ScoreArguments)
def score(arguments: ScoreArguments) -> Report:
    """Store a file of predictions as a run, and score it beside the trivial baselines.

    For `recommend`, a `text` in the file is read as an LLM's reply.

    Returns:
        The scores.

    Raises:
        InputError: If the file cannot be read, or its ids are not those of the examples. Nothing is stored then.
    """
    return store_and_score(arguments, with_paper=True)


def store_and_score(arguments: ScoreArguments, *, with_paper: bool) -> Report:
    """The command leaves out the `paper` protocol, which it does not print."""
    task, name = task_of(arguments), " ".join(arguments.name.split())
    layout, depth = arguments.layout, arguments.depth
    _check_arguments(task, name, depth)
    source = open_predictions(arguments.file, layout)
    data, everything = load_examples(arguments)
    pairs = task.read_file(source, layout, [query.id for query, _ in everything], data)
    asked, raw = _matched(source.name, pairs, everything)
    task.check_file(source, raw, asked)
    lines, notes = task.from_file(raw, data, depth)
    lines = [{"id": query.id, "details": {}, **line} for (query, _), line in zip(asked, lines, strict=True)]
    started = now()
    record = Record(
        system=name,
        label=name,
        name=name,
        seed=arguments.seed,
        started=started,
        requested=started,
        command=started,
        recommender_only=len(asked) < len(everything),
        depth=depth,
        libraries=environment.libraries(),
        notes=["The predictions were made outside crsbench.", *source.notes, *notes, *task.notes(lines, data)],
        **about_data(data, task.name, arguments.split, arguments.limit, len(asked), every_turn=arguments.every_turn),
    )
    if isinstance(task, RankingTask):  # the other tasks can score any lines
        catalogue = [{"id": item.id, "title": item.title, "training_targets": 0} for item in data.catalogue]
        try:
            task.scored(StoredRun([label for _, label in asked], lines, catalogue, depth=depth), "standard")
        except Unscorable as reason:
            raise InputError(f"{source.name} cannot be scored: {reason}.") from reason

    folder = RunFolder.of(record, make_folder(arguments.out))
    with folder.lock():
        folder.begin(record)
        folder.keep_examples(asked, data)
        folder.resume([])
        folder.append(lines)
        folder.keep_demonstrations(lines, data)
        record.status = "complete"
        folder.save(record)
    runs, failures = _baselines(arguments, task, data)
    reused = reuse_lines((run.record for run in runs), lambda baseline: baseline.started < started)
    results = gather([Run(folder, record), *runs], with_paper=with_paper, drop_unknown=arguments.drop_unknown)
    return Report(results._replace(failures=failures, reused=reused), View(drop_unknown=arguments.drop_unknown))


def _check_arguments(task: Task[Any], name: str, depth: int | None) -> None:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"A name has 1 to {_LONGEST_NAME} characters.")
    if name in task.baselines:
        raise InputError(f"'{name}' is a trivial baseline, which is scored beside your file. Choose another name.")
    if depth is not None and not isinstance(task, RankingTask):
        raise InputError(f"{task.name} has no rankings. Leave out --depth.")
    if depth is not None and not 1 <= depth <= MAX_CUTOFF:
        raise InputError(f"--depth is a whole number from 1 to {MAX_CUTOFF}, not {depth!r}.")


def _matched(name: str, pairs: Pairs, asked: Sequence[Question]) -> tuple[Sequence[Question], list[Any]]:
    """The examples that the file covers, and their predictions. Raises `InputError` if any are missing or unknown."""
    ids = [query.id for query, _ in asked]
    known = {form: id for id in ids for form in (id.lower(), trec_word(id))} | {id: id for id in ids}
    file_ids = [known.get(as_known(id, known)) or known.get(id.lower()) or id for id, _ in pairs]
    by_id = dict(zip(file_ids, (prediction for _, prediction in pairs), strict=True))
    recommender_turns = without_seekers_turns(asked)
    covered = recommender_turns if by_id.keys() <= {query.id for query, _ in recommender_turns} else asked
    troubles = {
        "not in this split, or not in its --limit": [id for id in by_id if id not in known],
        "there more than once": [id for id, count in Counter(file_ids).items() if count > 1],
        "missing": [query.id for query, _ in covered if query.id not in by_id],
    }
    if complaints := [f"{some(ids, 'example id')} {trouble}" for trouble, ids in troubles.items() if ids]:
        raise InputError(f"{name}: {'; '.join(complaints)}. `bench export` lists the {len(ids):,} examples.")
    return covered, [by_id[query.id] for query, _ in covered]


def _baselines(arguments: ScoreArguments, task: Task[Any], data: Dataset) -> tuple[list[Run], list[str]]:
    runs = {"systems": task.baselines, "datasets": [arguments.dataset], "tasks": task.name}
    config = RunConfig.of(runs | arguments.given(Examples, EveryTurn, Out))
    jobs = with_contexts(config, Progress(), loader=lambda *_: data)
    return run_serially(config, [(replace(job, asked=False), context) for job, context in jobs])
