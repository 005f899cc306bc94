"""Runs, one after another, in this process."""

from collections.abc import Sequence

from ....core.errors import Stopped
from ....systems import Context
from ...config.run_config import RunConfig
from ...store.folder import Run
from ..job_runner import JobRunner, printable_error
from ..plan import Job

Jobs = Sequence[tuple[Job, Context]]


def run_serially(config: RunConfig, jobs: Jobs) -> tuple[list[Run], list[str]]:
    """The runs that finished, and a sentence for each that did not."""
    runs, failures = [], []
    for job, context in jobs:
        try:
            runs.append(JobRunner(job, config, context).run())
        except Exception as error:
            how = "stopped" if isinstance(error, Stopped) else "failed"
            failures.append(f"{job.title} {how}. {printable_error(job, error)}")
            context.progress.note(failures[-1])
    return runs, failures
