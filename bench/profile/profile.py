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

import numpy as np
import psutil

from ...datasets.common.errors import Stopped
from ...datasets.common.plurals import counted
from ...systems import Context
from ...systems.progress import Progress
from ..config.run_config import ProfileOptions, RunConfig, configure
from ..reports.output import Output
from ..run import environment
from ..run.contexts import with_contexts
from ..run.executors.serial import run_serially
from ..run.job_runner import JobRunner
from ..run.progress_bars import Bars
from ..store.output import make_folder
from ..store.record import Profile, Record, machine
from ..store.reuse import after_run
from . import measure

_POLL_SECONDS = 0.05
_ENOUGH_FOR_P99 = 100


def profile(
    systems: str | Sequence[str] | None = None,
    *,
    requests: int | None = None,
    seconds: float | None = None,
    warmup: int | None = None,
    batch_sizes: str | Sequence[int] | None = None,
    price_in: float | None = None,
    price_out: float | None = None,
    price_hour: float | None = None,
    config: str | Path | None = None,
    quiet: bool = False,
    **options: Any,
) -> Output:
    """Time each system's first seed in a new process, and store the profile with its run. A missing run is made first.

    Args:
        systems: As for `run`.
        requests: How many to time at each batch size. The default is 100.
        seconds: The most to spend on each batch size. The default is 60.
        warmup: Requests that are not timed. The default is 3.
        batch_sizes: The default is 1, 8 and 32.
        price_in: The price of a million tokens in.
        price_out: The price of a million tokens out.
        price_hour: The price of this machine for an hour.
        config: A TOML file, as for `run`. The arguments above go in its `[profile]` table.
        quiet: Show no progress.
        **options: Any other argument of `run`.

    Returns:
        The figures, to print or `render`, with a row for each system and task. Its `failures` has the others.

    Raises:
        InputError: For a bad argument, system or dataset, before anything is trained.
    """
    load = ProfileOptions.of(
        {
            "requests": requests,
            "seconds": seconds,
            "warmup": warmup,
            "batch_sizes": batch_sizes,
            "price_in": price_in,
            "price_out": price_out,
            "price_hour": price_hour,
        }
    )
    chosen = configure(config, systems=systems, profile=load, **options)
    make_folder(chosen.out)
    rows, blocks, failures = [], [], []
    for place, (job, context) in enumerate(list(with_contexts(chosen, Progress() if quiet else Bars()))):
        if not job.asked or job.seed:
            continue
        runs, trouble = run_serially(chosen, [(replace(job, asked=False), context)])
        failures += trouble
        for line in after_run((run.record for run in runs), chosen.command_started):
            context.progress.note(line)
        for folder, record in runs:
            try:
                _cache_stages(JobRunner(job, chosen, context), context)
                found = _profile(record, context, chosen.profile, _measure_apart(chosen, place, quiet))
            except Stopped as error:
                failures.append(f"{record.title} could not be profiled. {error}")
                continue
            folder.save(found)
            about = record.model_dump(include={"system", "label", "dataset", "task", "preset"})
            rows.append(about | found.metrics | found.model_dump(exclude={"metrics", "throughput", "format_version"}))
            rows[-1]["throughput_by_batch"] = found.throughput
            blocks.append(_text(record, found))
    return Output(rows, "\n\n".join([*blocks, *failures]), failures)


def _cache_stages(runner: JobRunner, context: Context) -> None:
    """Train any stage that was pruned from the cache, or the cold start would include that."""
    if not all(map(context.cache.has, runner.stages)):
        runner.fit()


def _measure_apart(config: RunConfig, place: int, quiet: bool) -> dict[str, Any]:
    asked = {"config": config.model_dump(mode="json", exclude={"fresh"}), "place": place, "quiet": quiet}
    with TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(asked), encoding="utf-8")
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


def _profile(record: Record, context: Context, load: ProfileOptions, raw: dict[str, Any]) -> Profile:
    single = raw["seconds"]["1"]
    throughput = {int(size): int(size) / fmean(seconds) for size, seconds in raw["seconds"].items()}
    used = [name for name in ("calls", "tokens_in", "tokens_out") if any(usage[name] for usage in raw["usage"])]
    tokens = {name: fmean(usage[name] for usage in raw["usage"]) for name in used}
    metrics = {f"p{rank}": float(np.percentile(single, rank)) * 1000 for rank in (50, 95, 99)}
    metrics |= {"throughput": max(throughput.values()), "cold-start": raw["cold_start"], "memory": raw["memory"]}
    amounts = [tokens.get("tokens_in", 0) / 1e6, tokens.get("tokens_out", 0) / 1e6, fmean(single) / 3600]
    prices = [load.price_in, load.price_out, load.price_hour]
    if any(price is not None for price in prices):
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
    )


def _text(record: Record, found: Profile) -> str:
    metrics = found.metrics
    few = ", too few for p99 to be more than their slowest" if found.requests < _ENOUGH_FOR_P99 else ""
    preset = [f"preset {record.preset}"] if record.preset else []
    gpu = f", and {found.gpu_memory:,.0f} MB on the GPU" if found.gpu_memory else ""
    lines = {
        "one request": ", ".join(f"{name} {metrics[name]:,.2f} ms" for name in ("p50", "p95", "p99")),
        "timed": counted(found.requests, "request") + few,
        "requests/s": ", ".join(f"{rate:,.2f} at batch {size}" for size, rate in found.throughput.items()),
        "time spent in": ", ".join(f"{part} {share:.0%}" for part, share in found.shares.items()),
        "cold start": f"{metrics['cold-start']:.2f} s",
        "peak memory": f"{metrics['memory']:,.0f} MB{gpu}",
        "each request": ", ".join(f"{count:,.1f} {name.replace('_', ' ')}" for name, count in found.tokens.items()),
        "cost": f"{metrics['cost']:,.4f} for 1,000 requests" if "cost" in metrics else "",
        "models": ", ".join([*preset, *record.backbones.values()]),
        "hardware": machine(found.hardware),
    }
    return "\n".join([record.title, *(f"  {name:<15}{line}" for name, line in lines.items() if line)])
