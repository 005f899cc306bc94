"""`run`: every run of a configuration, then their report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..datasets import load
from ..datasets.errors import Stopped, describe
from ..systems import Context
from ..systems.hardware import Hardware
from ..systems.llm.service import Service
from ..systems.progress import Progress
from ..systems.reuse import ReuseLog
from ..systems.stages import StageCache
from .bars import Bars
from .config import RunConfig, configure
from .execution import Execution
from .plan import Job, Loader, plan
from .record import title
from .reporting import Report
from .results import gather
from .reuse import after_run
from .store import Run, make_folder
from .view import View


def run(
    systems: str | Sequence[str] | None = None,
    *,
    datasets: str | Path | Sequence[str | Path] | None = None,
    tasks: str | Sequence[str] | None = None,
    seeds: int | None = None,
    preset: str | None = None,
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    split: str | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    device: str | None = None,
    precision: str | None = None,
    fresh: bool | None = None,
    llm: str | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    timeout: float | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    jobs: int | None = None,
    shard: str | None = None,
    executor: str | None = None,
    config: str | Path | None = None,
    quiet: bool = False,
) -> Report:
    """Train and score `systems`, beside the trivial baselines. The arguments are `bench run`'s flags.

    Finished runs are reused and stopped ones go on; the report's `reused` says which, and from when.
    Bad arguments raise `InputError` before anything is trained.
    A run that fails does not stop the others: it is listed in the report's `failures`.
    """
    chosen = configure(config, **RunConfig.among(locals()))
    progress = Progress() if quiet else Bars()
    result = execute(chosen, progress)
    for line in result.reused:
        progress.note(line)
    return result


def execute(config: RunConfig, progress: Progress) -> Report:
    jobs = list(with_contexts(config, progress))
    make_folder(config.out)
    if config.executor == "slurm":
        from .slurm import on_cluster

        runs, failures = on_cluster(config, jobs, progress)
    elif min(config.jobs, len(jobs)) > 1:
        from .workers import in_parallel

        runs, failures = in_parallel(config, jobs, progress)
    else:
        runs, failures = complete(config, jobs)
    reused = after_run((run.record for run in runs), config.command_started)
    return Report(gather(runs, StageCache(fresh=config.round))._replace(failures=failures, reused=reused), View())


def complete(config: RunConfig, jobs: Sequence[tuple[Job, Context]]) -> tuple[list[Run], list[str]]:
    """The runs that finished, and a sentence for each that did not."""
    runs, failures = [], []
    for job, context in jobs:
        try:
            runs.append(Execution(job, config, context).run())
        except Exception as error:
            how = "stopped" if isinstance(error, Stopped) else "failed"
            failures.append(f"{title(job.label, job.dataset.name, job.task, job.seed)} {how}. {describe(error)}")
            context.progress.note(failures[-1])
    return runs, failures


def with_contexts(
    config: RunConfig, progress: Progress, service: type[Service] = Service, loader: Loader = load
) -> Iterator[tuple[Job, Context]]:
    """All runs share the loaded LLMs and the budget."""
    cache = StageCache(fresh=config.round, reused=ReuseLog(config.command_started))
    hardware = Hardware(config.device, config.precision, StageCache(fresh=config.round))
    if config.executor == "local":  # a cluster's login node need not have the device that its workers use
        hardware.require_device()
    llm = service(config.limits, hardware, cache)
    part, parts = config.shard
    for job in plan(config, loader)[part - 1 :: parts]:
        yield job, Context(job.task, job.seed, hardware, cache.within(job.system.source), progress, llm)
