"""`run`: every run of a configuration, then their report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.stages import StageCache
from ...metrics import Metric
from ...systems.progress import Progress
from ..analysis.results import Results, gather
from ..analysis.view import View
from ..config.run_config import RunConfig, configure
from ..reports.report import Report
from ..store.output import make_folder
from ..store.reuse import after_run
from .contexts import with_contexts
from .dry_run import announce
from .executors.processes import run_in_processes
from .executors.serial import run_serially
from .executors.slurm import run_on_slurm
from .idle_flags import idle_flags
from .progress_bars import Bars


def run(
    systems: str | Sequence[str] | None = None,
    *,
    label: str | Mapping[str, str] | None = None,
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
    price_in: float | None = None,
    price_out: float | None = None,
    simulator: str | None = None,
    simulator_llm: str | None = None,
    rounds: int | None = None,
    shown: int | None = None,
    replies: str | None = None,
    jobs: int | None = None,
    shard: str | None = None,
    executor: str | None = None,
    config: str | Path | None = None,
    quiet: bool = False,
) -> Report:
    """Train and score systems, beside the trivial baselines. A list may be one text with commas.

    Finished runs are reused, and stopped ones go on. An argument that is None takes the config's value, or the default.

    Args:
        systems: Names from `bench list systems`, or `file.py:Class`.
        label: The system's name in tables or, for several, a dict of them by system.
        datasets: Names, folders, or `file.py:Class`. The default is each task's synthetic demo.
        tasks: The default is all that the systems do, but `converse`.
        seeds: Run seeds 0 to `seeds` - 1. The default is 1.
        preset: `small` (the default), `paper` or `smoke`.
        set: Settings to change, by dotted key.
        sweep: Values to run, by dotted key. Several keys make a grid.
        split: `test` (the default), or `valid` for tuning.
        limit: Score a fixed sample of this many dialogues.
        out: Where runs are stored. The default is `results/runs`.
        data_dir: Where the built-in datasets' files are. The default is `BENCH_DATA`, or else they are downloaded.
        device: `auto` (the default), `cpu`, `mps`, `cuda` or `cuda:N`.
        precision: `auto` (the default), `bf16`, `fp32` or, for local LLMs, `fp16` or `int8`.
        fresh: Ignore stored runs, cached stages and cached replies.
        llm: The model of LLM systems, as `BACKEND:MODEL[@URL]` or `file.py:Class`.
        concurrency: LLM calls at once, or prompts in a local batch. The default is 16.
        retries: For each LLM call. The default is 5.
        timeout: The seconds for each LLM call. The default is 120.
        max_calls: Stop, resumably, before more LLM calls than this.
        max_tokens: Stop, resumably, before more LLM tokens than this.
        price_in: The price of a million tokens in. With it, reports give the cost of 1,000 examples.
        price_out: The price of a million tokens out.
        simulator: For `converse`: `attributes` (the default), `silent`, `llm` or `file.py:Class`.
        simulator_llm: The model of the simulator `llm`. The default is `llm`, or else the preset's.
        rounds: The most that a talk may have. The default is 5.
        shown: The items that are shown in each round. The default is 10.
        replies: `own` (the default) lets a system that can respond speak for itself, and `template` does not.
        jobs: Runs at once on this machine. The default is 1.
        shard: `I/N`: do only part I of N, counted from 1.
        executor: `local` (the default) or `slurm`.
        config: A TOML file with any of these.
        quiet: Show no progress.

    Returns:
        The scores. A run that fails does not stop the others, and is listed in the report's `failures`. Its `reused`
        says what was taken from earlier commands.

    Raises:
        InputError: For a bad argument, system or dataset, before anything is trained.
    """
    chosen = configure(
        config,
        systems=systems,
        label=label,
        datasets=datasets,
        tasks=tasks,
        seeds=seeds,
        preset=preset,
        set=set,
        sweep=sweep,
        split=split,
        limit=limit,
        out=out,
        data_dir=data_dir,
        device=device,
        precision=precision,
        fresh=fresh,
        llm=llm,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        max_calls=max_calls,
        max_tokens=max_tokens,
        price_in=price_in,
        price_out=price_out,
        simulator=simulator,
        simulator_llm=simulator_llm,
        rounds=rounds,
        shown=shown,
        replies=replies,
        jobs=jobs,
        shard=shard,
        executor=executor,
    )
    progress = Progress() if quiet else Bars()
    result = execute(chosen, progress)
    for line in result.reused:
        progress.note(line)
    return result


def execute(config: RunConfig, progress: Progress) -> Report:
    """Do the configuration's runs, and report them."""
    return Report(results_of(config, progress), View())


def results_of(config: RunConfig, progress: Progress, metrics: Sequence[Metric] = ()) -> Results:
    """Do the configuration's runs with its executor, and score them on the usual metrics and on `metrics`."""
    jobs = list(with_contexts(config, progress))
    make_folder(config.out)
    for line in idle_flags(config, [job for job, _ in jobs]):
        progress.note(line)
    if config.executor == "local":
        announce(config, jobs, progress)
    if config.executor == "slurm":
        runs, failures = run_on_slurm(config, jobs, progress)
    elif min(config.jobs, len(jobs)) > 1:
        runs, failures = run_in_processes(config, jobs, progress)
    else:
        runs, failures = run_serially(config, jobs)
    reused = after_run((run.record for run in runs), config.command_started)
    results = gather(runs, metrics, cache=StageCache(fresh=config.round))
    return results._replace(failures=failures, reused=reused)
