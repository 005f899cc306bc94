"""Runs as a Slurm job array, through submitit."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from ....core.secrecy.hiding import secrets_in
from ....datasets import InputError
from ....systems.progress import Progress
from ...config.run_config import RunConfig
from ...store.folder import Run
from ...tasks.registry import TASKS
from ..progress_bars import Bars
from .serial import Jobs
from .worker import Outcome, collect, do_runs, worker_options

_POLL_SECONDS = 1.0
_POLLS_FOR_A_SQUEUE = 30
"""Each squeue is a call to the cluster's controller, so it is made far less often than a look at the files."""
_SECRET_OPTIONS = "BENCH_SECRET_OPTIONS"


class _SlurmJob:
    """One run. When its job is pre-empted or out of time, submitit requeues it, and it goes on from its checkpoint."""

    def __call__(self, options: dict[str, Any], place: int) -> Outcome:
        try:
            return next(do_runs(_with_secrets(options), [place], Bars()))
        except InputError as error:  # such as a node without the device
            return {"place": place, "why": f" ({str(error).rstrip('.')})"}

    def checkpoint(self, options: dict[str, Any], place: int) -> object:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, options, place)


def run_on_slurm(config: RunConfig, jobs: Jobs, progress: Progress) -> tuple[list[Run], list[str]]:
    """Submit all but the trivial baselines, and wait for them."""
    here = [place for place, (job, _) in enumerate(jobs) if job.name in TASKS[job.task].baselines]
    places = [place for place in range(len(jobs)) if place not in here]
    submitted = _submit(config, places) if places else []
    if submitted:
        progress.note(
            f"Submitted {len(submitted)} jobs ({submitted[0].job_id}, ...), with logs in {config.out / '.slurm'}. "
            f"They go on if you stop waiting; `bench report {config.out}` then shows what has finished."
        )
    outcomes = list(do_runs(worker_options(config, 1) | {"device": "cpu"}, here, progress))
    for place, job in progress.track(list(zip(places, submitted, strict=True)), "waiting for jobs"):
        outcomes.append(_outcome(job, config.slurm.cluster) or {"place": place, "why": f" (see {job.paths.stderr})"})
    return collect(jobs, outcomes)


def _outcome(job: Any, cluster: str) -> Outcome | None:
    """Wait for the job. The outcome is None for one that was cancelled, ran out of memory, or out of time too often."""
    for polls in count(1):
        gone = job.done() if cluster == "local" else polls % _POLLS_FOR_A_SQUEUE == 0 and not _queued(job.job_id)
        if gone:
            time.sleep(_POLL_SECONDS)  # a shared file system may show the result a moment late
        if gone or job.paths.result_pickle.exists():
            break
        time.sleep(_POLL_SECONDS)
    with suppress(RuntimeError):
        return dict(job.result()) if job.paths.result_pickle.exists() else None
    return None


def _queued(job_id: str) -> bool:
    """Whether squeue knows the job. submitit would ask sacct, and wait for ever on a cluster without accounting."""
    squeue = subprocess.run(["squeue", "--noheader", "--jobs", job_id], capture_output=True, text=True, check=False)
    return bool(squeue.stdout.strip()) or (squeue.returncode != 0 and "Invalid job id" not in squeue.stderr)


def _gpus(config: RunConfig) -> int:
    """How many GPUs each job asks for: as the config says, or else enough for the device."""
    slurm = config.slurm
    kind, _, number = config.device.lower().partition(":")
    if kind != "cuda" or any(option.startswith(("gres", "gpus")) for option in slurm.sbatch):
        return slurm.gpus or 0
    needed = int(number or 0) + 1
    if slurm.gpus is not None and slurm.gpus < needed:
        raise InputError(f"--device {config.device} needs gpus = {needed} in the [slurm] table, not {slurm.gpus}.")
    return slurm.gpus or needed


@contextmanager
def _secrets_in_the_environment(options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the options that hold no secret. Jobs inherit the others in the environment, which is not stored."""
    secret = {name: value for name, value in options.items() if secrets_in(value)}
    if not secret:
        yield options
        return
    os.environ[_SECRET_OPTIONS] = json.dumps(secret)
    try:
        yield {name: value for name, value in options.items() if name not in secret} | {_SECRET_OPTIONS: True}
    finally:
        del os.environ[_SECRET_OPTIONS]


def _with_secrets(options: dict[str, Any]) -> dict[str, Any]:
    if _SECRET_OPTIONS not in options:
        return options
    if _SECRET_OPTIONS not in os.environ:
        raise InputError(f"A setting holds a secret, so sbatch must export {_SECRET_OPTIONS} to the job.")
    public = {name: value for name, value in options.items() if name != _SECRET_OPTIONS}
    return public | dict(json.loads(os.environ[_SECRET_OPTIONS]))


def _submit(config: RunConfig, places: list[int]) -> list[Any]:
    try:
        import submitit
    except ImportError as error:
        raise InputError("--executor slurm needs submitit. Install crsbench with its slurm extra.") from error
    slurm = config.slurm
    resources = {
        "name": "bench",
        "timeout_min": slurm.minutes,
        "gpus_per_node": _gpus(config) or None,
        "cpus_per_task": slurm.cpus,
        "mem_gb": slurm.memory_gb,
        "slurm_partition": slurm.partition,
        "slurm_account": slurm.account,
        "slurm_array_parallelism": slurm.parallel,
        "slurm_additional_parameters": slurm.sbatch or None,
        # Keeps the working folder, where `datasets` could be ours, off the import path.
        f"{slurm.cluster}_setup": ["export PYTHONSAFEPATH=1", *slurm.setup],
    }
    options = worker_options(config, len(places)) | {
        "concurrency": max(config.concurrency // min(slurm.parallel, len(places)), 1)
    }
    try:
        requeues: dict[str, Any] = {f"{slurm.cluster}_max_num_timeout": slurm.requeues}
        executor = submitit.AutoExecutor(config.out / ".slurm", cluster=slurm.cluster, **requeues)
        executor.update_parameters(**{name: value for name, value in resources.items() if value is not None})
        with _secrets_in_the_environment(options) as public:
            return list(executor.map_array(_SlurmJob(), [public] * len(places), places))
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:400]
        raise InputError(f"Slurm did not take the jobs: {cause} Check the config's [slurm] table.") from error
