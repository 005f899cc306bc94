"""Gives each planned run its context."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core.plugins.ledger import Ledger
from ...core.plugins.watching import ignore
from ...core.reuse import ReuseLog
from ...core.stages import StageCache
from ...datasets import InputError, load
from ...systems import Context
from ...systems.hardware import Hardware
from ...systems.llm.service import Service
from ...systems.progress import Progress
from ..config.run_config import RunConfig
from ..store.folder import RunFolder
from .plan import Job, Loader, plan, plan_trials
from .stored_rankings import StoredRankings


def with_contexts(
    config: RunConfig, progress: Progress, service: type[Service] = Service, loader: Loader = load
) -> Iterator[tuple[Job, Context]]:
    """The runs of this shard, each with its context. All of them share the loaded LLMs and the budget."""
    cache = StageCache(fresh=config.fresh_id, reused=ReuseLog(config.command_started))
    hardware = Hardware(config.device, config.precision, StageCache(fresh=config.fresh_id))
    if config.executor == "local":  # a cluster's login node need not have the device that its workers use
        hardware.require_device()
    llm = service(config.limits, hardware, cache, config.command_id)
    part, parts = config.shard or (1, 1)
    ignore(config.out)
    if not config.for_workers:  # a search does it once for all its trials
        restore_ledgers(config.out)
    jobs = plan_trials(config, loader) if config.for_workers else plan(config, loader)
    for job in jobs[part - 1 :: parts]:
        own_cache, stored = cache.for_source(job.system.source), StoredRankings(config, job)
        yield job, Context(job.task, job.seed, hardware, own_cache, progress, llm, stored=stored)


def for_looking_ahead(config: RunConfig) -> RunConfig:
    """The configuration for working out here what runs will be, which may be done on a cluster.

    Its login node may have no GPU, and most GPUs that a cluster has compute in bf16.
    """
    if config.executor != "slurm" or not config.device.lower().startswith("cuda"):
        return config
    precision = "bf16" if config.precision.lower() == "auto" else config.precision
    return config.model_copy(update={"device": "cpu", "precision": precision})


@contextmanager
def rehearsal(context: Context) -> Iterator[Context]:
    """For a system whose answers are not scored. What a plug-in adds to the cache is thrown away afterwards."""
    with TemporaryDirectory() as folder:
        yield replace(context, cache=replace(context.cache, scratch=Path(folder)))


def restore_ledgers(out: Path) -> None:
    """Tell the cache what the plug-ins of the stored runs have read, since the runs may have outlived it."""
    for folder in RunFolder.under(out, trials=True):
        with suppress(InputError):  # a run that cannot be read is not reused either
            for version, files in (folder.record().files or {}).items():
                Ledger(version).restore(files)
