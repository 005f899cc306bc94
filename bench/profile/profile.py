"""`profile`: how long a trained system takes over a request, and what that costs."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from ...core.errors import InputError, Stopped
from ...metrics.costs import lacks_token_counts
from ...systems import Context
from ...systems.progress import Progress
from ..analysis.names import display_name
from ..config.declaring import takes
from ..config.run_config import RunConfig, configure
from ..config.run_options import ProfileArguments, ProfileOptions, RunOptions
from ..reports.figures.charts import load_chart
from ..reports.kinds.profile import profile_rows, profile_tables
from ..reports.model import ReportTable
from ..reports.output import Output
from ..run import environment
from ..run.contexts import with_contexts
from ..run.executors.serial import run_serially
from ..run.idle_flags import idle_flags
from ..run.job_runner import JobRunner
from ..run.plan import Job
from ..run.progress_bars import Bars
from ..store.output import make_folder
from ..store.record import Profile, Record
from ..store.reuse import after_run
from ..tasks.registry import TALK_TASKS
from . import measure
from .load import percentiles

_POLL_SECONDS = 0.05


@takes(ProfileArguments)
def profile(arguments: ProfileArguments) -> Output:
    """Time each system's first seed in a new process, and store the profile with its run. A missing run is made first.

    It takes all of `run`'s arguments. In a config file, the prices and its own arguments go in the `[profile]` table.

    Returns:
        The figures, to print or `render`, with a row for each system and task, or for each number of clients. Its
        `failures` has the others.

    Raises:
        InputError: For a bad argument, system or dataset, before anything is trained.
    """
    timing = arguments.given(ProfileOptions)
    of_runs = {name: value for name, value in arguments.given(RunOptions).items() if name not in timing}
    config = configure(arguments.config, profile=timing, **of_runs)
    return profile_systems(config, Progress() if arguments.quiet else Bars(), arguments.figures)


def profile_systems(config: RunConfig, progress: Progress, figures: Path | None = None) -> Output:
    make_folder(config.out)
    if figures and not config.profile.clients:
        raise InputError("--figures draws the latency under load, so it needs --clients.")
    quiet = type(progress) is Progress
    jobs = list(with_contexts(config, progress))
    if built := next((job.task for job, _ in jobs if job.task in TALK_TASKS), None):
        raise InputError(f"{built} has no single request to time. Profile --tasks {TALK_TASKS[built].needs}.")
    for line in _idle_flags(config, [job for job, _ in jobs]):
        progress.note(line)
    rows, failures, loads = [], [], {}
    tables: list[ReportTable] = []
    for place, (job, context) in enumerate(jobs):
        if not job.asked or job.seed:
            continue
        runs, run_failures = run_serially(config, [(replace(job, asked=False), context)])
        failures += run_failures
        for line in after_run((run.record for run in runs), config.command_started):
            context.progress.note(line)
        for folder, record in runs:
            try:
                _cache_stages(JobRunner(job, config, context))
                measured = _profile(record, context, config.profile, _measure_in_own_process(config, place, quiet))
            except Stopped as error:
                failures.append(f"{record.title} could not be profiled. {error}")
                continue
            folder.save(measured)
            rows += profile_rows(record, measured, under_load=bool(config.profile.clients))
            tables += profile_tables(record, measured)
            loads[f"{display_name(record)}, {record.task}"] = measured.levels
    if figures and (chart := load_chart(loads)):
        from ..reports.figures.drawing import write_figure  # matplotlib takes a second to import

        progress.note(f"Wrote {' and '.join(map(str, write_figure(chart, figures)))}.")
    return Output(rows, tables, failures=failures, omissions=failures)


def _idle_flags(config: RunConfig, jobs: Sequence[Job]) -> list[str]:
    idle = {job.name: None for job in jobs if job.asked and not measure.takes_clients(job.system(job.settings))}
    notes = list(idle_flags(config, jobs))
    if config.profile.clients and idle:
        notes.append(f"--clients has no effect on {', '.join(idle)}: it is for services and LLMs. See --batch-sizes.")
    return notes


def _cache_stages(runner: JobRunner) -> None:
    """Train any stage that was pruned from the cache, or the cold start would include that."""
    if not all(map(runner.context.cache.has, runner.stages)):
        runner.fit()


def _measure_in_own_process(config: RunConfig, place: int, quiet: bool) -> dict[str, Any]:
    request = {"config": config.model_dump(mode="json", exclude={"fresh"}), "place": place, "quiet": quiet}
    with TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(request), encoding="utf-8")
        # -P keeps the working folder, where `datasets` could be ours, off the import path.
        with psutil.Popen([sys.executable, "-P", "-m", measure.__name__, exchange], stdout=subprocess.DEVNULL) as child:
            peak = 0
            while child.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(_POLL_SECONDS)
        answer: dict[str, Any] = json.loads(exchange.read_bytes())
    if "seconds" not in answer:
        raise Stopped(answer.get("error", f"Its process ended with status {child.returncode}."))
    return answer | {"memory": peak / 1e6}


def _profile(record: Record, context: Context, options: ProfileOptions, raw: dict[str, Any]) -> Profile:
    single = raw["seconds"]["1"]
    throughput = {int(size): int(size) / fmean(seconds) for size, seconds in raw["seconds"].items()}
    used = [name for name in ("calls", "tokens_in", "tokens_out") if any(usage[name] for usage in raw["usage"])]
    tokens = {name: fmean(usage[name] for usage in raw["usage"]) for name in used}
    metrics = percentiles(single)
    metrics |= {"throughput": max(throughput.values()), "cold-start": raw["cold_start"], "memory": raw["memory"]}
    amounts = [tokens.get("tokens_in", 0) / 1e6, tokens.get("tokens_out", 0) / 1e6, fmean(single) / 3600]
    prices = [options.price_in, options.price_out, options.price_hour]
    lacks_counts = (options.price_in or options.price_out) and any(map(lacks_token_counts, raw["usage"]))
    if any(price is not None for price in prices) and not lacks_counts:
        metrics["cost"] = 1000 * sum(amount * (price or 0) for amount, price in zip(amounts, prices, strict=True))
    precision = record.precision
    total = sum(raw["parts"].values())
    return Profile(
        hardware=environment.hardware(context.hardware.device if precision else "cpu") | {"precision": precision},
        requests=len(single),
        metrics=metrics,
        throughput=throughput,
        shares={part: spent / total for part, spent in sorted(raw["parts"].items(), key=lambda pair: -pair[1])},
        tokens=tokens,
        gpu_memory=raw["gpu_memory"],
        levels=raw["levels"],
    )
