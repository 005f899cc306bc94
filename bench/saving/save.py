"""`save`: one system, trained if need be, as a folder that works without the harness's runs, data and cache."""

from typing import cast

from ...core.errors import InputError, Stopped, listed
from ...systems.progress import Progress
from ...systems.registry import is_saved
from ...systems.saved.manifest import SavedTask
from ..config.declaring import takes
from ..config.run_config import RunConfig, configure
from ..config.run_options import Models, Variants
from ..config.save_options import SaveArguments
from ..run.contexts import with_contexts
from ..run.job_runner import printable_error
from ..run.plan import Job
from ..run.progress_bars import Bars
from ..tasks.registry import TALK_TASKS
from .folder import Part, SaveResult, write_saved


@takes(SaveArguments)
def save(arguments: SaveArguments) -> SaveResult:
    """Write one system into a folder, for `load_model` and for `saved:FOLDER` in `run`.

    It is trained first, unless an earlier run has left its stages in the cache.

    Returns:
        What the folder holds.

    Raises:
        InputError: For a bad argument, or a system that would not answer the same once it is loaded.
    """
    config = configure(arguments.config, **arguments.given(Variants, Models), data_dir=arguments.data_dir)
    config = config.model_copy(update={"seeds": arguments.seed + 1, "shard": None, "executor": "local"})
    _require_one_system(config)
    progress = Progress() if arguments.quiet else Bars()
    planned = [pair for pair in with_contexts(config, progress) if pair[0].asked and pair[0].seed == arguments.seed]
    jobs = [job for job, _ in planned]
    _require_one_model(jobs)
    parts = {cast(SavedTask, job.task): Part(job.build, context) for job, context in planned}
    label = max((job.label for job in jobs), key=len)  # a task's label lacks the settings that it does not read
    try:
        return write_saved(
            arguments.output, config.systems[0], label, jobs[0].dataset, parts, keep_text=arguments.keep_text
        )
    except (InputError, Stopped, OSError):
        raise
    except Exception as error:
        raise Stopped(f"{label} failed, and nothing was saved: {printable_error(jobs[0], error)}") from error


def _require_one_system(config: RunConfig) -> None:
    if len(config.systems) != 1:
        raise InputError("A folder holds one system. Name just one, as in --systems hybrid.")
    if is_saved(config.systems[0]):
        raise InputError(f"{config.systems[0]} is saved already. Copy its folder.")
    if config.sweep:
        raise InputError("A folder holds one set of settings. Use --set in place of a sweep.")
    if talks := [task for task in config.tasks if task in TALK_TASKS]:
        raise InputError(f"Leave {talks[0]} out of --tasks. A system that is saved for recommend can do it.")


def _require_one_model(jobs: list[Job]) -> None:
    if len(datasets := list(dict.fromkeys(job.dataset.name for job in jobs))) > 1:
        raise InputError(f"A folder is for one dataset, and not for {listed(datasets)}. Name one in --datasets.")
    if stored := getattr(jobs[0].build(), "stored_runs", ()):
        raise InputError(f"run:{stored[0]} has rankings only for stored dialogues. Name the system itself as a member.")
