"""Gives each planned run its context."""

from collections.abc import Iterator

from ...datasets import load
from ...systems import Context
from ...systems.hardware import Hardware
from ...systems.llm.service import Service
from ...systems.progress import Progress
from ...systems.reuse import ReuseLog
from ...systems.stages import StageCache
from ..config.run_config import RunConfig
from .plan import Job, Loader, plan
from .stored_rankings import StoredRankings


def with_contexts(
    config: RunConfig, progress: Progress, service: type[Service] = Service, loader: Loader = load
) -> Iterator[tuple[Job, Context]]:
    """The runs of this shard, each with its context. All of them share the loaded LLMs and the budget."""
    cache = StageCache(fresh=config.round, reused=ReuseLog(config.command_started))
    hardware = Hardware(config.device, config.precision, StageCache(fresh=config.round))
    if config.executor == "local":  # a cluster's login node need not have the device that its workers use
        hardware.require_device()
    llm = service(config.limits, hardware, cache)
    part, parts = config.shard
    for job in plan(config, loader)[part - 1 :: parts]:
        own_cache, stored = cache.for_source(job.system.source), StoredRankings(config, job)
        yield job, Context(job.task, job.seed, hardware, own_cache, progress, llm, stored=stored)
