"""`run`: every run of a configuration, then their report."""

from collections.abc import Sequence

from ...core.stages import StageCache
from ...metrics import Metric
from ...systems.progress import Progress
from ..analysis.results import Results, gather
from ..analysis.view import View
from ..config.declaring import takes
from ..config.run_config import RunConfig, configure
from ..config.run_options import RunArguments, RunOptions
from ..reports.report import Report
from ..store.folder import Run
from ..store.output import make_folder
from ..store.reuse import after_run
from .contexts import with_contexts
from .dry_run import announce_local_llms
from .executors.processes import run_in_processes
from .executors.serial import Jobs, run_serially
from .executors.slurm import run_on_slurm
from .idle_flags import idle_flags
from .progress_bars import Bars


@takes(RunArguments)
def run(arguments: RunArguments) -> Report:
    """Train and score systems, beside the trivial baselines. A list may be one text with commas.

    Finished runs are reused, and stopped ones go on. An argument that is left out takes the config's value, if any.

    Returns:
        The scores. A run that fails does not stop the others, and is listed in the report's `failures`. Its `reused`
        says what was taken from earlier commands.

    Raises:
        InputError: For a bad argument, system or dataset, before anything is trained.
    """
    config = configure(arguments.config, **arguments.given(RunOptions))
    progress = Progress() if arguments.quiet else Bars()
    result = execute(config, progress)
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
    return scored(config, *do_jobs(config, jobs, progress), metrics)


def do_jobs(config: RunConfig, jobs: Jobs, progress: Progress) -> tuple[list[Run], list[str]]:
    """The runs that the configuration's executor finished, and a sentence for each that it did not."""
    if config.executor == "slurm":
        return run_on_slurm(config, jobs, progress)
    announce_local_llms(config, jobs, progress)
    if min(config.jobs, len(jobs)) > 1:
        return run_in_processes(config, jobs, progress)
    return run_serially(config, jobs)


def scored(config: RunConfig, runs: Sequence[Run], failures: list[str], metrics: Sequence[Metric]) -> Results:
    """The results of one command's runs, with what they reused."""
    reused = after_run((run.record for run in runs), config.command_started)
    results = gather(runs, metrics, cache=StageCache(fresh=config.fresh_id))
    return results._replace(failures=failures, reused=reused)
