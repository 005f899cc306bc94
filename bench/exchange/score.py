"""`score`: outside predictions, stored as a run that every other command accepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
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
from ..config.defaults import DEFAULT_OUT
from ..config.run_config import RunConfig
from ..reports.report import Report
from ..run import environment
from ..run.contexts import with_contexts
from ..run.executors.serial import run_serially
from ..store.catalogue import catalogue_lines
from ..store.folder import Run, RunFolder
from ..store.output import make_folder
from ..store.record import Record, about_data
from ..store.reuse import reuse_lines
from ..tasks.abilities import RankingTask
from ..tasks.base import Question, StoredRun, Task, without_seekers_turns
from ..tasks.prediction_files import Pairs, open_predictions
from ..tasks.registry import TASKS
from .selection import Selection

_LONGEST_NAME = 200


def score(
    file: str | Path,
    *,
    dataset: str | Path,
    task: str,
    name: str,
    seed: int = 0,
    split: str | None = None,
    limit: int | None = None,
    layout: str | None = None,
    out: str | Path = DEFAULT_OUT,
    data_dir: str | Path | None = None,
    depth: int | None = None,
) -> Report:
    """Store a file of predictions as a run, and score it beside the trivial baselines.

    Args:
        file: The predictions, with the ids that `export` gives. For `recommend`, a `text` is read as an LLM's reply.
        dataset: A name, a folder, or `file.py:Class`.
        task: `recommend`, `respond` or `extract`.
        name: The system's name in tables. An earlier run of the same name and seed is replaced.
        seed: Give each run of one system its own.
        split: `test` (the default) or `valid`.
        limit: Score only a fixed sample of this many dialogues.
        layout: `jsonl`, `json`, `csv`, `parquet`, `trec` or `text`. By default the content and the ending decide.
        out: Where runs are stored.
        data_dir: Where the built-in datasets' files are. The default is `BENCH_DATA`, or else they are downloaded.
        depth: How many items the system was asked to rank. A longer list is cut, a shorter one misses in its empty
            places, and a deeper cut-off is left blank. The default is the most common length, up to 100.

    Returns:
        The scores.

    Raises:
        InputError: If the file cannot be read, or its ids are not those of the examples. Nothing is stored then.
    """
    chosen = Selection.of({"dataset": str(dataset), "task": task, "split": split, "limit": limit, "data_dir": data_dir})
    handler, name, layout = chosen.file_task, " ".join(name.split()), layout.lower() if layout else None
    _check_arguments(handler, name, seed, depth)
    source = open_predictions(Path(file), layout)
    data, everything = chosen.load()
    pairs = handler.read_file(source, layout, [query.id for query, _ in everything], data)
    asked, raw = _matched(source.name, pairs, everything)
    handler.check_file(source, raw, asked)
    lines, notes = handler.from_file(raw, data, depth)
    lines = [{"id": query.id, "details": {}, **line} for (query, _), line in zip(asked, lines, strict=True)]
    made = now()
    record = Record(
        system=name,
        label=name,
        seed=seed,
        started=made,
        requested=made,
        command=made,
        recommender_only=len(asked) < len(everything),
        depth=depth,
        libraries=environment.libraries(),
        notes=["The predictions were made outside crsbench.", *source.notes, *notes, *handler.notes(lines, data)],
        **about_data(data, chosen.task, chosen.split, chosen.limit, len(asked)),
    )
    try:
        handler.scored(StoredRun([label for _, label in asked], lines, catalogue_lines(data), depth=depth), "standard")
    except Unscorable as reason:
        raise InputError(f"{source.name} cannot be scored: {reason}.") from reason

    folder = RunFolder.of(record, make_folder(Path(out).expanduser()))
    with folder.lock():
        folder.begin(record)
        folder.keep_examples(asked, data)
        folder.resume([])
        folder.append(lines)
        folder.keep_demonstrations(lines, data)
        record.status = "complete"
        folder.save(record)
    runs, failures = _baselines(chosen, data, Path(out))
    reused = reuse_lines((run.record for run in runs), lambda baseline: baseline.started < made)
    return Report(gather([Run(folder, record), *runs])._replace(failures=failures, reused=reused), View())


def _check_arguments(task: Task[Any], name: str, seed: int, depth: int | None) -> None:
    if not 0 < len(name) <= _LONGEST_NAME or seed < 0:
        raise InputError(f"A name has 1 to {_LONGEST_NAME} characters, and a seed is 0 or more.")
    if name in task.baselines:
        raise InputError(f"'{name}' is a trivial baseline, which is scored beside your file. Choose another name.")
    if depth is not None and not isinstance(task, RankingTask):
        raise InputError(f"{task.name} has no rankings. Leave out --depth.")
    if depth is not None and (type(depth) is not int or not 1 <= depth <= MAX_CUTOFF):
        raise InputError(f"--depth is a whole number from 1 to {MAX_CUTOFF}, not {depth!r}.")


def _matched(name: str, pairs: Pairs, asked: Sequence[Question]) -> tuple[Sequence[Question], list[Any]]:
    """The examples that the file covers, and their predictions. Raises `InputError` if any are missing or unknown."""
    ids = [query.id for query, _ in asked]
    known = {form: id for id in ids for form in (id.lower(), trec_word(id))} | {id: id for id in ids}
    given = [known.get(as_known(id, known)) or known.get(id.lower()) or id for id, _ in pairs]
    found = dict(zip(given, (prediction for _, prediction in pairs), strict=True))
    offers = without_seekers_turns(asked)
    covered = offers if found.keys() <= {query.id for query, _ in offers} else asked
    troubles = {
        "not in this split, or not in its --limit": [id for id in found if id not in known],
        "there more than once": [id for id, count in Counter(given).items() if count > 1],
        "missing": [query.id for query, _ in covered if query.id not in found],
    }
    if said := [f"{some(ids, 'example id')} {trouble}" for trouble, ids in troubles.items() if ids]:
        raise InputError(f"{name}: {'; '.join(said)}. `bench export` lists the {len(ids):,} examples.")
    return covered, [found[query.id] for query, _ in covered]


def _baselines(chosen: Selection, data: Dataset, out: Path) -> tuple[list[Run], list[str]]:
    options = chosen.model_dump(exclude={"dataset", "task"}) | {"datasets": [chosen.dataset], "tasks": chosen.task}
    config = RunConfig.of(options | {"systems": TASKS[chosen.task].baselines, "out": out})
    jobs = with_contexts(config, Progress(), loader=lambda *_: data)
    return run_serially(config, [(replace(job, asked=False), context) for job, context in jobs])
