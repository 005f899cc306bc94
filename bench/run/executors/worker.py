"""What a worker is asked and what it answers, whether it is a local process or a Slurm job."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....systems.progress import Progress
from ...config.run_config import RunConfig
from ...store.folder import Run, RunFolder
from ..contexts import with_contexts
from .serial import Jobs, run_serially

Outcome = dict[str, Any]
"""Of one run: its `place` in the plan, and its `folder`, its `failure`, or `why` its worker ended early."""


def worker_options(config: RunConfig, workers: int) -> dict[str, Any]:
    """The configuration for one of several workers, with its share of the limits on LLM calls."""
    shared = {
        "concurrency": max(config.concurrency // workers, 1),
        "max_calls": config.max_calls and config.max_calls // workers,
        "max_tokens": config.max_tokens and max(config.max_tokens // workers, 1),
    }
    return config.model_dump(mode="json") | shared | {"jobs": 1, "executor": "local"}


def do_runs(options: dict[str, Any], places: Iterable[int] | Path, progress: Progress) -> Iterator[Outcome]:
    """Do the runs at `places`. Given a folder, do each that no other worker has claimed there."""
    config = RunConfig.of(options)
    jobs = list(with_contexts(config, progress))
    chosen = _claims(places, len(jobs)) if isinstance(places, Path) else places
    for place in chosen:
        runs, failures = run_serially(config, [jobs[place]])
        yield {"place": place, "folder": str(runs[0].folder.path)} if runs else {"place": place, "failure": failures[0]}


def _claims(folder: Path, count: int) -> Iterator[int]:
    for place in range(count):
        with suppress(FileExistsError):
            (folder / f"{place}.claim").touch(exist_ok=False)
            yield place


def collect(jobs: Jobs, outcomes: Iterable[Outcome]) -> tuple[list[Run], list[str]]:
    """The runs that the workers finished, and a sentence for each that they did not."""
    by_place = {outcome["place"]: outcome for outcome in outcomes}
    runs, failures = [], []
    for place, (job, _) in enumerate(jobs):
        outcome = by_place.get(place, {})
        if "folder" in outcome:
            folder = RunFolder(Path(outcome["folder"]))
            runs.append(Run(folder, folder.record()))
        else:
            lost = f"{job.title} is unfinished: its worker ended early"
            failures.append(outcome.get("failure") or f"{lost}{outcome.get('why', '')}. Run it again.")
    return runs, failures
