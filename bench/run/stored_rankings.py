"""Gives `fusion` the rankings of earlier runs in the command's folder."""

from ...datasets import InputError
from ...datasets.common.digest import digest
from ..config.run_config import RunConfig
from ..store.folder import Run, RunFolder
from ..tasks.registry import TASKS
from .plan import Job


class StoredRankings:
    def __init__(self, config: RunConfig, job: Job) -> None:
        self._config, self._job = config, job
        self._read: dict[tuple[str, bool], dict[str, list[str]]] = {}

    def fingerprint(self, label: str) -> str:
        """Of the runs of all seeds, so that the fusions of several seeds are one row of a table."""
        return digest([run.folder.contents() for held_out in (True, False) for run in self._runs(label, held_out)])

    def rankings(self, label: str, *, held_out: bool) -> dict[str, list[str]]:
        """The ids for each example of the validation split, or of the scored one.

        They are from the run with the job's seed or, if there is none, from that with the lowest.
        """
        if (label, held_out) not in self._read:
            runs = self._runs(label, held_out)
            folder, record = next((run for run in runs if run.record.seed == self._job.seed), runs[0])
            stored = folder.stored(record)
            found = {line["id"]: [id for id in line["items"] if id in stored.items] for line in stored.lines}
            self._read[label, held_out] = found
        return self._read[label, held_out]

    def _runs(self, label: str, held_out: bool) -> list[Run]:
        """The latest for each seed, in order. It may have more examples than the job, but no fewer."""
        job, split = self._job, "valid" if held_out else self._config.split
        limits = {None} if held_out else {None, self._config.limit}
        records = ((folder, folder.readable_record()) for folder in RunFolder.under(self._config.out))
        runs = [
            Run(folder, record)
            for folder, record in records
            if record
            and (record.label.casefold(), record.task, record.split) == (label.casefold(), TASKS[job.task].needs, split)
            and (record.status, record.data_fingerprint) == ("complete", job.dataset.fingerprint)
            and record.limit in limits
        ]
        if not runs:
            raise InputError(
                f"There is no run of '{label}' on the whole {split} split of {job.dataset.name} under "
                f"{self._config.out}. Make it with `bench run` or `bench score`, and --split {split}."
            )
        latest = {run.record.seed: run for run in sorted(runs, key=lambda run: run.record.requested)}
        return [latest[seed] for seed in sorted(latest)]
