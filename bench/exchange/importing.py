"""`score`: outside predictions, stored as a run that every other command accepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ...datasets import Dataset, InputError
from ...datasets.errors import some
from ...datasets.fields import as_known
from ...datasets.filters import expand, grouped
from ...datasets.model import Task
from ...metrics.scores import Unscorable
from ...systems import Usage
from ...systems.progress import Progress
from ...systems.reuse import now
from .. import environment
from ..config import RunConfig
from ..defaults import DEFAULT_OUT
from ..record import Record, about_data
from ..reporting import Report
from ..results import gather
from ..reuse import reuse_lines
from ..runner import complete, with_contexts
from ..store import Run, RunFolder, make_folder
from ..tasks import TASKS, Line, Question, Stored
from ..view import View
from . import layouts
from .exporting import trec_word
from .fields import Pairs
from .resolving import Items, Masks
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
) -> Report:
    """Store and score a file of predictions, beside the trivial baselines. It replaces one of that name and seed."""
    chosen = Selection.of(Selection.among(locals()) | {"dataset": str(dataset)})
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or seed < 0:
        raise InputError(f"A name has 1 to {_LONGEST_NAME} characters, and a seed is 0 or more.")
    if name in TASKS[chosen.task].baselines:
        raise InputError(f"'{name}' is a trivial baseline, which is scored beside your file. Choose another name.")
    source = layouts.open_predictions(Path(file), layout)
    data, everything = chosen.load()
    pairs = layouts.read(source, layout, chosen.task, [query.id for query, _ in everything], data)
    asked, raw, partial = _matched(source.name, pairs, everything, chosen.task)
    lines, notes = _converted(raw, chosen.task, data)
    lines = [{"id": query.id, **line, "details": {}} for (query, _), line in zip(asked, lines, strict=True)]
    made = now()
    record = Record(
        system=name,
        label=name,
        seed=seed,
        started=made,
        requested=made,
        recommender_only=partial,
        libraries=environment.libraries(),
        notes=[
            "The predictions were made outside crsbench.",
            *source.notes,
            *notes,
            *TASKS[chosen.task].notes(lines, data),
        ],
        **about_data(data, chosen.task, chosen.split, chosen.limit, len(asked)),
    )
    try:
        catalogue = [{"id": item.id, "training_targets": 0} for item in data.catalogue]
        TASKS[chosen.task].score(Stored(record, [label for _, label in asked], lines, catalogue), "standard")
    except Unscorable as reason:
        raise InputError(f"{source.name} cannot be scored: {reason}.") from reason

    folder = RunFolder.of(record, make_folder(Path(out).expanduser()))
    with folder.lock():
        folder.begin(record)
        folder.keep_examples(asked, data)
        folder.resume([], 1)
        folder.append(lines)
        folder.keep_demonstrations(lines, data)
        record.status = "complete"
        folder.save(record)
    runs, failures = _baselines(chosen, data, Path(out))
    reused = reuse_lines((run.record for run in runs), lambda baseline: baseline.started < made)
    return Report(gather([Run(folder, record), *runs])._replace(failures=failures, reused=reused), View())


def _matched(
    name: str, pairs: Pairs, asked: Sequence[Question], task: Task
) -> tuple[Sequence[Question], list[Any], bool]:
    """The examples that the file covers, their predictions, and whether those are only the recommender's turns."""
    ids = [query.id for query, _ in asked]
    known = {form: id for id in ids for form in (id.lower(), trec_word(id))} | {id: id for id in ids}
    given = [known.get(as_known(id, known)) or known.get(id.lower()) or id for id, _ in pairs]
    found = dict(zip(given, (prediction for _, prediction in pairs), strict=True))
    offers = [question for question in asked if question.query.speaker == "recommender"]
    partial = task == "recommend" and len(offers) < len(asked) and found.keys() <= {query.id for query, _ in offers}
    covered = offers if partial else asked
    troubles = {
        "not in this split, or not in its --limit": [id for id in found if id not in known],
        "there more than once": [id for id, count in Counter(given).items() if count > 1],
        "missing": [query.id for query, _ in covered if query.id not in found],
    }
    if said := [f"{some(ids, 'example id')} {trouble}" for trouble, ids in troubles.items() if ids]:
        raise InputError(f"{name}: {'; '.join(said)}. `bench export` lists the {len(ids):,} examples.")
    return covered, [found[query.id] for query, _ in covered], partial


def _converted(raw: Sequence[Any], task: Task, data: Dataset) -> tuple[list[Line], list[str]]:
    if task == "respond":
        masks = Masks(data)
        return [{"text": masks(text)} for text in raw], []
    if task == "extract":
        return [{"filters": grouped(expand(filters)), "usage": asdict(Usage())} for filters in raw], []
    items = Items(data)
    lines = [{"items": items.ranking(names)} for names in raw]
    if not items.found:
        raise InputError(f"None of the items is in {data.name}'s catalogue. {' '.join(items.notes())}")
    return lines, items.notes()


def _baselines(chosen: Selection, data: Dataset, out: Path) -> tuple[list[Run], list[str]]:
    options = chosen.model_dump(exclude={"dataset", "task"}) | {"datasets": [chosen.dataset], "tasks": chosen.task}
    config = RunConfig.of(options | {"systems": TASKS[chosen.task].baselines, "out": out})
    jobs = with_contexts(config, Progress(), loader=lambda *_: data)
    return complete(config, [(replace(job, asked=False), context) for job, context in jobs])
