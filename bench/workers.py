"""Runs spread over several processes: on this machine with `--jobs`, or as a Slurm job array."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from ..systems import Context
from ..systems.hardware import usable_gpus
from ..systems.progress import Progress
from .bars import Bars
from .config import RunConfig
from .plan import Job
from .record import title
from .runner import complete, with_contexts
from .store import Run, RunFolder

_POLL_SECONDS = 0.2

Jobs = Sequence[tuple[Job, Context]]
Outcome = dict[str, Any]
"""Of one run: its `place` in the plan, and its `folder` or its `failure`."""


def request(config: RunConfig, workers: int) -> dict[str, Any]:
    """The configuration for one of several workers, with its share of the limits on LLM calls."""
    shared = {
        "concurrency": max(config.concurrency // workers, 1),
        "max_calls": config.max_calls and config.max_calls // workers,
    }
    shared["max_tokens"] = config.max_tokens and max(config.max_tokens // workers, 1)
    return config.model_dump(mode="json") | shared | {"jobs": 1, "executor": "local"}


def work(options: dict[str, Any], places: Iterable[int] | Path, progress: Progress) -> Iterator[Outcome]:
    """Do the runs at `places`. Given a folder, do each that no other worker has claimed there."""
    config = RunConfig.of(options)
    jobs = list(with_contexts(config, progress))
    for place in _claims(places, len(jobs)) if isinstance(places, Path) else places:
        runs, failures = complete(config, [jobs[place]])
        yield {"place": place, "folder": str(runs[0].folder.path)} if runs else {"place": place, "failure": failures[0]}


def _claims(folder: Path, count: int) -> Iterator[int]:
    for place in range(count):
        with suppress(FileExistsError):
            (folder / f"{place}.claim").touch(exist_ok=False)
            yield place


def collected(jobs: Jobs, outcomes: Iterable[Outcome]) -> tuple[list[Run], list[str]]:
    by_place = {outcome["place"]: outcome for outcome in outcomes}
    runs, failures = [], []
    for place, (job, _) in enumerate(jobs):
        outcome = by_place.get(place, {})
        if "folder" in outcome:
            folder = RunFolder(Path(outcome["folder"]))
            runs.append(Run(folder, folder.record()))
        else:
            lost = f"{title(job.label, job.dataset.name, job.task, job.seed)} is unfinished: its worker ended early"
            failures.append(outcome.get("failure") or f"{lost}{outcome.get('why', '')}. Run it again.")
    return runs, failures


def in_parallel(config: RunConfig, jobs: Jobs, progress: Progress) -> tuple[list[Run], list[str]]:
    count = min(config.jobs, len(jobs))
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        asked = {"config": request(config, count), "quiet": type(progress) is Progress, "parent": os.getpid()}
        (folder / "request.json").write_text(json.dumps(asked), encoding="utf-8")
        workers = []
        for environment in environments(count, _gpus(config)):
            # -P keeps the working folder, where `datasets` could be ours, off the import path.
            command = [sys.executable, "-P", "-m", __name__, name]
            workers.append(
                stack.enter_context(subprocess.Popen(command, env=os.environ | environment, stdin=subprocess.DEVNULL))
            )
            stack.callback(workers[-1].terminate)
        for worker in workers:
            worker.wait()
        return collected(jobs, [json.loads(path.read_bytes()) for path in folder.glob("*.outcome")])


def _gpus(config: RunConfig) -> list[str]:
    """Those to deal out. A device that is named by number is shared."""
    if config.device.lower() not in ("auto", "cuda"):
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [visible.split(",")[number] if visible else str(number) for number in usable_gpus()]


def environments(workers: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each worker gets a share of the cores, and the next GPU in turn."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", str(max(cores // workers, 1)))}
    return [threads | ({"CUDA_VISIBLE_DEVICES": gpus[n % len(gpus)]} if gpus else {}) for n in range(workers)]


def _end_with_the_parent(pid: int) -> None:
    """It polls, since on Windows a thread that waits on standard input can hang the loading of a native library."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    os._exit(1)


def main() -> None:
    from threading import Thread

    folder = Path(sys.argv[1])
    asked = json.loads((folder / "request.json").read_bytes())
    Thread(target=_end_with_the_parent, args=[asked["parent"]], daemon=True).start()
    with suppress(KeyboardInterrupt):
        for outcome in work(asked["config"], folder, Progress() if asked["quiet"] else Bars(lines=True)):
            (folder / f"{outcome['place']}.outcome").write_text(json.dumps(outcome), encoding="utf-8")


if __name__ == "__main__":
    main()
