"""Gives `fusion` the rankings of earlier runs in the command's folder."""

from collections.abc import Sequence

from ...core.digest import digest
from ...datasets import InputError, Query
from ...datasets.model import Split
from ..config.run_config import RunConfig
from ..store.folder import Run, RunFolder
from ..store.record import Record
from ..tasks.registry import TASKS
from .plan import Job


class StoredRankings:
    def __init__(self, config: RunConfig, job: Job) -> None:
        self._config, self._job = config, job
        self._task = TASKS[TASKS[job.task].needs]
        self._read: dict[str, dict[Query, list[str]]] = {}

    def fingerprint(self, label: str) -> str:
        """Read the label's runs, which `rankings` then answers from, whatever becomes of their folders.

        The rankings are from the run with the job's seed or, if there is none, from that with the lowest. The
        fingerprint is of the runs of all seeds, so that the fusions of several seeds are one row of a table.
        """
        dataset, records = self._job.dataset, self._records(label)
        splits: tuple[Split, ...] = ("valid", self._config.split)
        self._read[label], contents = {}, []
        for split in dict.fromkeys(splits):
            runs = self._runs(label, records, split)
            contents += [run.folder.contents() for run in runs]
            folder, record = next((run for run in runs if run.record.seed == self._job.seed), runs[0])
            by_id = {line["id"]: line["items"] for line in folder.stored(record).lines}
            asked = self._task.questions(dataset.splits[split], dataset)
            self._read[label] |= {query: by_id[query.id] for query, _ in asked if query.id in by_id}
        return digest(contents)

    def rankings(self, label: str, queries: Sequence[Query]) -> list[list[str]]:
        """The stored list for each query, misses included.

        A query is looked up by its whole content, since its id is not unique: a query of another split, or a simulated
        turn with the same number as a real one, may have it too.
        """
        if label not in self._read:
            self.fingerprint(label)
        stored = self._read[label]
        if lacking := [query.id for query in queries if query not in stored]:
            raise InputError(
                f"run:{label} was never asked the query {lacking[0]}. Name the system itself as the member."
            )
        return [stored[query] for query in queries]

    def _records(self, label: str) -> list[Run]:
        """The label's runs on the job's data, in the order in which they were last asked for."""
        wanted = (label.casefold(), self._task.name, self._job.dataset.fingerprint)
        records = ((folder, folder.readable_record()) for folder in RunFolder.under(self._config.out))
        runs = [
            Run(folder, record)
            for folder, record in records
            if record and (record.label.casefold(), record.task, record.data_fingerprint) == wanted
        ]
        return sorted(runs, key=lambda run: run.record.requested)

    def _runs(self, label: str, records: Sequence[Run], split: Split) -> list[Run]:
        """A run for each seed of the label's latest version. It may have more examples than the job, but no fewer."""
        limits = {None} if split == "valid" else {None, self._config.limit}
        of_split = [run for run in records if run.record.split == split and run.record.limit in limits]
        latest = {run.record.seed: run for run in of_split if _version(run.record) == _version(records[-1].record)}
        if not latest:
            what = f"the latest version of '{label}'" if of_split else f"'{label}'"
            raise InputError(
                f"There is no run of {what} on the whole {split} split of {self._job.dataset.name} under "
                f"{self._config.out}. Make it with `bench run` or `bench score`, and --split {split}."
            )
        if unfinished := [run.record for run in latest.values() if run.record.status != "complete"]:
            raise InputError(f"run:{label} has no rankings for the {split} split. {unfinished[0].trouble}")
        return [latest[seed] for seed in sorted(latest)]


def _version(record: Record) -> str:
    """The same for runs of one code, settings and models, whichever examples they were asked."""
    return record.model_copy(update={"split": "", "limit": None}).experiment
