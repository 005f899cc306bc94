"""Which of a folder's runs are current, where a system has been run more than once."""

from collections.abc import Sequence

from ..store.folder import Run


def current_runs(runs: Sequence[Run]) -> list[Run]:
    """Of each row, the version that was last asked for, without its stale seeds."""
    latest = {run.record.row_key: run.record.experiment for run in sorted(runs, key=lambda run: run.record.requested)}
    experiments = set(latest.values())
    return without_stale_seeds([run for run in runs if run.record.experiment in experiments])


def without_stale_seeds(runs: Sequence[Run]) -> list[Run]:
    """Without the seeds that a later command did not make again, where it took none of the earlier results as good.

    That is so for a live service, which may have changed in between, and for a command with `--fresh`. A shard makes
    only some seeds by design, so it replaces no other. Nor does a run that may have been one.
    """
    replaced_at: dict[str, str] = {}
    for _, record in runs:
        if (record.is_live or (record.round and not record.reused)) and record.sharded is False:
            replaced_at[record.experiment] = max(replaced_at.get(record.experiment, ""), record.command)
    return [run for run in runs if run.record.command >= replaced_at.get(run.record.experiment, "")]
