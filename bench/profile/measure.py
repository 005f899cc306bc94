"""Times one trained system. It runs in a process of its own, so that cold start and memory are that system's."""

import json
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

from ...core.errors import Stopped, describe
from ...datasets import Query
from ...systems import Context, System
from ...systems.base import Prediction
from ...systems.progress import Progress
from ...systems.stopwatch import Stopwatch
from ..config.run_config import RunConfig
from ..config.run_options import ProfileOptions
from ..run.contexts import rehearsal, with_contexts
from ..run.idle_flags import has_local_llm
from ..run.plan import Job
from ..run.progress_bars import Bars
from ..store.record import Level
from .load import in_batches, with_threads


class PartTimer(Stopwatch):
    """Adds up the time of each named part. Where parts are nested, the time counts for the innermost."""

    def __init__(self, device: str | None) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._device, self._open, self._since = device, ["other"], 0.0

    def now(self) -> float:
        """The time, read once the GPU has done what was queued."""
        if self._device and self._device != "cpu":
            import torch

            torch.accelerator.synchronize(self._device)
        return time.perf_counter()

    @contextmanager
    def __call__(self, part: str) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():  # a client under load
            yield
            return
        self._charge()
        self._open.append(part)
        try:
            yield
        finally:
            self._charge()
            self._open.pop()

    def time(self, system: System[Any], queries: Sequence[Query]) -> tuple[float, Sequence[Prediction]]:
        started = self._since = self.now()
        predictions = system.predict(queries)
        self._charge()
        return self._since - started, predictions

    def _charge(self) -> None:
        now = self.now()
        self.seconds[self._open[-1]] += now - self._since
        self._since = now


def measure(config: RunConfig, place: int, progress: Progress) -> dict[str, Any]:
    """The raw figures for the configuration's run number `place`."""
    job, context = list(with_contexts(config, Progress()))[place]
    with rehearsal(context) as scratch_context:
        return _measure(job, scratch_context, config.profile, progress)


def _measure(job: Job, context: Context, options: ProfileOptions, progress: Progress) -> dict[str, Any]:
    """Fit the system and time it. Queries come in any order, so it could see an answer: nothing of it may be kept."""
    queries = cycle(Random(0).sample(job.queries, len(job.queries)))
    _ = job.training.fingerprint  # part of loading the data, which cold start leaves out

    started = time.perf_counter()
    system = job.system(job.settings)
    device = context.hardware.device if system.uses_hardware else None
    parts = PartTimer(device)
    system.fit(job.training, replace(context, stopwatch=parts))
    context.llm.caching = False
    parts.time(system, [next(queries)])
    cold_start = time.perf_counter() - started
    for _ in range(options.warmup):
        parts.time(system, [next(queries)])

    def timed(size: int) -> list[tuple[float, Sequence[Prediction]]]:
        """Up to `options.requests` requests, within `options.seconds` or one batch."""
        done: list[tuple[float, Sequence[Prediction]]] = []
        deadline = time.perf_counter() + options.seconds
        for _ in progress.track(range(max(options.requests // size, 1)), f"{job.label}: batches of {size}"):
            seconds, predictions = parts.time(system, list(islice(queries, size)))
            if not any(answer.usage.errors for answer in predictions):  # or it would time the waits between retries
                done.append((seconds, predictions))
            if time.perf_counter() > deadline:
                break
        return done

    parts.seconds.clear()
    batches = {1: timed(1)}
    if not batches[1]:
        raise Stopped("Every request failed, or had to be tried again.")
    shares = dict(parts.seconds)
    # A batch with a query in it twice would cost less than a real one.
    batches |= {size: timed(size) for size in sorted({*options.batch_sizes} - {1}) if size <= len(job.queries)}
    levels = _levels(system, context, job.queries, options)
    return {
        "levels": [level.model_dump() for level in levels],
        "cold_start": cold_start,
        "seconds": {size: [seconds for seconds, _ in done] for size, done in batches.items() if done},
        "parts": shares,
        "usage": [vars(prediction.usage) for _, (prediction,) in batches[1]],
        "gpu_memory": _gpu_memory(device),
    }


def _levels(system: System[Any], context: Context, queries: Sequence[Query], options: ProfileOptions) -> list[Level]:
    """One for each number of clients, if the system calls a service or an LLM."""
    if not options.clients or not takes_clients(system):
        return []
    shuffled = Random(1).sample(queries, len(queries))
    context.llm.put_under_load(max(options.clients))
    if has_local_llm(system):
        endless = cycle(shuffled)
        sizes = sorted({min(clients, len(queries)) for clients in options.clients})  # equal prompts are asked once
        return [in_batches(system, endless, clients, options) for clients in sizes]
    return [with_threads(system, shuffled, clients, options) for clients in sorted({*options.clients})]


def takes_clients(system: System[Any]) -> bool:
    return bool(system.llms() or system.services())


def _gpu_memory(device: str | None) -> float | None:
    if not device or not device.startswith("cuda"):
        return None
    import torch

    return torch.cuda.max_memory_allocated(device) / 1e6


def main() -> None:
    """Reads the request from the file that it is given, and writes the answer over it."""
    exchange = Path(sys.argv[1])
    request = json.loads(exchange.read_bytes())
    try:
        progress = Progress() if request["quiet"] else Bars()
        answer = measure(RunConfig.of(request["config"]), request["place"], progress)
    except Exception as error:
        answer = {"error": describe(error)}
    exchange.write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main()
