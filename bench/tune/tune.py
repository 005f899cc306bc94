"""`tune`: each search of a configuration, and then the runs of its winner."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError, Stopped, require_distinct
from ...core.libraries import require_library
from ...core.plurals import counted
from ...systems.progress import Progress
from ..analysis.view import View
from ..config.declaring import takes
from ..config.run_config import RunConfig, configure
from ..config.run_options import RunOptions
from ..config.tune_options import TuneArguments, TuneOptions
from ..run.contexts import restore_ledgers, with_contexts
from ..run.idle_flags import idle_flags
from ..run.progress_bars import Bars
from ..run.run import do_jobs, scored
from ..store.folder import Run
from ..store.output import make_folder
from ..tasks.registry import TASKS
from .limits import Allowance
from .result import TuneReport
from .search import Search
from .subjects import Subject, subjects_of
from .winner import config_path, winner_config, write_config


@takes(TuneArguments)
def tune(arguments: TuneArguments) -> TuneReport:
    """Search for each system's best settings on the validation split, write their config, and run it with `seeds`.

    The same call goes on with a search that was interrupted, or that had fewer trials.

    Returns:
        The winners' scores, with each search's `trials` and the winners' `configs`. A search that has no winner is
        listed in its `failures`.

    Raises:
        InputError: For a bad argument, system, dataset or search space, before any trial.
    """
    require_library("optuna", "A search")
    config = configure(arguments.config, **arguments.given(RunOptions), tune=arguments.given(TuneOptions))
    progress = Progress() if arguments.quiet else Bars()
    restore_ledgers(config.out)
    subjects = subjects_of(config, progress)
    paths = _config_paths(subjects, arguments.output)
    if arguments.config and arguments.config.resolve() in (path.resolve() for path in paths):
        raise InputError(f"The winner's config would replace {arguments.config}. Name another file with --output.")
    allowance = Allowance()
    searches = [Search(subject, allowance, progress) for subject in subjects]
    make_folder(config.out)
    if len(searches) > 1:
        titles = "; ".join(subject.title for subject in subjects)
        progress.note(f"There are {len(searches)} searches, of {counted(config.tune.trials, 'trial')} each: {titles}.")

    runs: list[Run] = []
    failures: list[str] = []
    written = {}
    for search, path in zip(searches, paths, strict=True):
        try:
            winner = winner_config(search, search.run())
        except Stopped as error:
            failures.append(f"The search for {search.subject.title} has no winner. {error}")
            continue
        if hidden := write_config(winner, search.subject, path):
            progress.note(f"{path} hides the secrets in {', '.join(hidden)}. Give those again when you use it.")
        written[search] = path
        finished, unfinished = _run_winner(allowance.applied_to(winner), search.subject, progress)
        allowance.take(run.record for run in finished)
        runs += finished
        failures += unfinished

    metric, task = subjects[0].metric, TASKS[subjects[0].job.task]
    unusual = [metric] if config.tune.metric and metric.name not in {usual.name for usual in task.metrics} else []
    results = scored(config, runs, failures, unusual)
    resumed = [
        f"The search for {search.subject.title} reused {counted(search.reused, 'trial')}."
        for search in searches
        if search.reused
    ]
    results = results._replace(reused=[*resumed, *results.reused])
    for line in results.reused:
        progress.note(line)
    return TuneReport(results, View().with_metrics(unusual), searches, written)


def _config_paths(subjects: Sequence[Subject], output: Path | None) -> list[Path]:
    if output is None:
        paths = [config_path(subject) for subject in subjects]
        require_distinct((str(path).lower() for path in paths), "config file", "named by the labels")
        return paths
    if len(subjects) > 1:
        raise InputError(f"--output names one file, and there are {len(subjects)} searches. Leave it out.")
    if output.suffix.lower() != ".toml" or output.is_dir():
        raise InputError(f"--output is the file for the winner's config, as in best.toml, and not {output}.")
    return [output]


def _run_winner(config: RunConfig, subject: Subject, progress: Progress) -> tuple[list[Run], list[str]]:
    jobs = list(with_contexts(config, progress, loader=subject.loader))
    for line in idle_flags(config, [job for job, _ in jobs]):
        progress.note(line)
    return do_jobs(config, jobs, progress)
