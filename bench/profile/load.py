"""Latency under load. Each client sends its next request as soon as it has the answer to its last."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import Unanswered
from ...datasets import Query
from ...systems import System
from ..config.run_options import ProfileOptions
from ..store.record import Level

_FEWEST_FOR_A_CLIENT = 10
"""Each client sends at least this many requests, so that all clients overlap for most of the time."""
_SATURATED = 0.8
"""The share of one core above which Python's threads wait for each other."""


class _Request(NamedTuple):
    seconds: float
    failed: bool
    first_token: float = 0.0


def with_threads(system: System[Any], queries: Sequence[Query], clients: int, options: ProfileOptions) -> Level:
    """Time a system that calls out, with a thread for each client.

    Each client first connects with a request that is not timed.
    """
    per_client = max(math.ceil(options.requests / clients), _FEWEST_FOR_A_CLIENT)
    pause = _timed(system, queries[:1])[0].seconds / clients
    stop = threading.Event()

    def client(number: int) -> list[_Request]:
        places = range(number, number + clients * (per_client + 1), clients)
        share = (queries[place % len(queries)] for place in places)
        time.sleep(number * pause)  # clients that start together would stay together
        _timed(system, [next(share)])
        done: list[_Request] = []
        deadline = time.perf_counter() + options.seconds
        for query in share:
            done += _timed(system, [query])
            if stop.is_set() or time.perf_counter() > deadline:
                break
        return done

    started, worked = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(clients) as pool:
        try:
            by_client = list(pool.map(client, range(clients)))
        finally:
            stop.set()
    busy = (time.process_time() - worked) / (time.perf_counter() - started)
    return _level(by_client, saturated=clients > 1 and busy > _SATURATED)


def in_batches(system: System[Any], queries: Iterator[Query], clients: int, options: ProfileOptions) -> Level:
    """Time a local LLM, which answers all waiting clients in one batch."""
    batches = []
    deadline = time.perf_counter() + options.seconds
    for _ in range(max(options.requests // clients, 1)):
        batches.append(_timed(system, list(islice(queries, clients))))
        if time.perf_counter() > deadline:
            break
    return _level(list(zip(*batches, strict=True)), saturated=False)


def _timed(system: System[Any], queries: Sequence[Query]) -> list[_Request]:
    started = time.perf_counter()
    try:
        usages = [prediction.usage for prediction in system.predict(queries)]
    except Unanswered:
        return [_Request(time.perf_counter() - started, True)] * len(queries)
    seconds = time.perf_counter() - started
    return [_Request(seconds, usage.unanswered > 0, usage.first_token) for usage in usages]


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    """p50, p95 and p99, in milliseconds."""
    return {f"p{rank}": float(np.percentile(seconds, rank)) * 1000 for rank in (50, 95, 99)}


def _level(by_client: Sequence[Sequence[_Request]], *, saturated: bool) -> Level:
    """Latencies and throughput are those of the answered requests."""
    requests = [request for sent in by_client for request in sent]
    answered = [request for request in requests if not request.failed]
    rates = (sum(not call.failed for call in sent) / sum(call.seconds for call in sent) for sent in by_client)
    metrics = percentiles([request.seconds for request in answered]) if answered else {}
    metrics["throughput"] = sum(rates)
    if streamed := [request.first_token for request in answered if request.first_token]:
        metrics["first-token"] = float(np.median(streamed)) * 1000
    errors = len(requests) - len(answered)
    return Level(clients=len(by_client), requests=len(requests), errors=errors, metrics=metrics, saturated=saturated)
