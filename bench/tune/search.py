"""One search: it draws batches of trials, has an executor run them on the validation split, and stores how they end."""

import gc
import math
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from ...core.digest import digest
from ...core.errors import InputError, Stopped
from ...core.plurals import counted
from ...core.secrecy.hiding import without_secrets
from ...core.stages import StageCache
from ...metrics.registry import origin
from ...systems.progress import Progress
from ..analysis.effort import values_as_json
from ..analysis.results import gather
from ..config.labels import label_of
from ..config.run_config import RunConfig
from ..config.tune_options import TrialOrder, Tuning
from ..run.contexts import for_looking_ahead, with_contexts
from ..run.job_runner import JobRunner
from ..run.plan import plan_trials, variant_with
from ..run.run import do_jobs
from ..store.folder import SEARCHES, Run, RunFolder
from ..store.output import make_folder
from ..store.record import Record
from .limits import Allowance
from .subjects import Subject
from .trials import StoredSearch, Trial, medians, other_trials


class Search:
    """Its folder is named after all that its scores depend on, so that unlike trials never meet."""

    def __init__(self, subject: Subject, allowance: Allowance, progress: Progress) -> None:
        self.subject, self._allowance, self._progress = subject, allowance, progress
        self._options = options = subject.config.tune
        self._config = subject.config.model_copy(update={"split": "valid", "seeds": 1, "label": []})
        self._record = record = self._first_record()
        space = {key: str(dimension) for key, dimension in subject.space.items()}
        metric, plugin = subject.metric, origin(subject.metric)
        rules = [metric.name, metric.version, plugin and plugin.plugin.source, options.protocol, options.full_trials]
        name = f"{record.system[:40]}-{record.dataset}-{record.task}-{digest(record.experiment, space, rules)}"
        self.folder = subject.config.out / SEARCHES / re.sub(r"[^\w.-]+", "_", name)
        about = digest(record.system, record.preset, record.task, record.data_fingerprint)
        self.stored = StoredSearch(subject=about, space=space)
        self.reused = 0
        """How many trials had ended before this command."""

    def _first_record(self) -> Record:
        config = for_looking_ahead(self._config)
        config = config.model_copy(
            update={"for_workers": [TrialOrder(folder=config.out, changes=dict(self.subject.start))]}
        )
        ((job, context),) = with_contexts(config, self._progress, loader=self.subject.loader)
        return JobRunner(job, config, context).record

    def run(self) -> Trial:
        """Do the trials that are left, and return the best. Failed ones are tried again, as failed runs are.

        Under `fresh` it starts over, and so does each search of a live service.
        Raises `Stopped` if a trial is paused, or if none is complete.
        """
        with FileLock(make_folder(self.folder.parent) / f"{self.folder.name}.lock"):
            if self._config.fresh or self._record.is_live:
                shutil.rmtree(self.folder, ignore_errors=True)
            self.stored = StoredSearch.read(make_folder(self.folder)) or self.stored
            self.reused = self.stored.count("complete", "stopped early")
            for batch in self._batches():
                self.stored.save(self.folder)
                self._run_batch(batch)
                self.stored.save(self.folder)
                if paused := [trial for trial in batch if trial.state == "paused"]:
                    raise Stopped(f"Its trial {paused[0].number} is paused. {paused[0].cause}")
        if best := self.stored.best(self.subject.metric):
            return best
        raise Stopped(f"All its trials failed. The first: {self.stored.trials[0].cause}")

    def tuning(self, best: Trial) -> Tuning:
        subject, stored, record = self.subject, self.stored, self._record
        winner = variant_with(subject.changes(best.point), subject.job, subject.config)
        return Tuning(
            system=record.system,
            dataset=record.dataset,
            task=record.task,
            limit=record.limit,
            metric=subject.metric.name,
            protocol=self._options.protocol,
            trials=len(stored.trials),
            stopped=stored.count("stopped early"),
            failed=stored.count("failed"),
            other_trials=other_trials(stored.subject, self._config.out, self.folder),
            space=stored.space,
            preset=record.preset,
            chosen=values_as_json(without_secrets(winner.settings), stored.space),
        )

    def _batches(self) -> Iterator[Sequence[Trial]]:
        """As many trials at a time as the executor can run. Each batch is drawn when the one before has ended."""
        from .sampling import next_point

        config, trials = self._config, self.stored.trials
        size = config.slurm.parallel if config.executor == "slurm" else config.jobs
        left = [trial for trial in trials if trial.state not in ("complete", "stopped early")]
        for first in range(0, len(left), size):
            yield left[first : first + size]
        while (before := len(trials)) < self._options.trials:
            for number in range(before + 1, min(before + size, self._options.trials) + 1):
                point = self.subject.preset_point if number == 1 else None
                if point := point or next_point(self.subject.space, trials, self.subject.metric):
                    trials.append(Trial(number=number, point=point, drawn_after=before))
            if len(trials) == before:
                self._progress.note(f"{self.subject.title}: all {counted(before, 'setting')} of the space are tried.")
                return
            yield trials[before:]

    def _run_batch(self, batch: Sequence[Trial]) -> None:
        runnable = [trial for trial in batch if self._can_run(trial)]
        if runnable:
            config = self._allowance.applied_to(self._config_of(runnable))
            jobs = list(with_contexts(config, self._progress, loader=self.subject.loader))
            runs, failures = do_jobs(config, jobs, self._progress)
            for trial in runnable:
                folder = self._folder_of(trial)
                if run := next((run for run in runs if folder in run.folder.path.parents), None):
                    self._allowance.take([run.record])
                    self._score(trial, run)
                else:
                    self._end_without_a_run(trial, failures.pop(0))
            if self._record.backbones.get("llm"):  # a local model is let go before the next batch loads it again
                del jobs
                gc.collect()
        for trial in batch:
            self._announce(trial)

    def _config_of(self, batch: Sequence[Trial]) -> RunConfig:
        orders = [
            TrialOrder(
                folder=self._folder_of(trial),
                changes=self.subject.changes(trial.point),
                medians={} if self._options.full_trials else medians(self.stored.trials[: trial.drawn_after]),
            )
            for trial in batch
        ]
        return self._config.model_copy(update={"for_workers": orders})

    def _folder_of(self, trial: Trial) -> Path:
        return self.folder / str(trial.number)

    def _can_run(self, trial: Trial) -> bool:
        """A trial fails here if its values are each right, but do not go together."""
        try:
            plan_trials(self._config_of([trial]), self.subject.loader)
        except InputError as error:
            trial.state, trial.cause = "failed", str(error)
            return False
        return True

    def _score(self, trial: Trial, run: Run) -> None:
        metric, protocol = self.subject.metric, self._options.protocol
        results = gather([run], [metric], cache=StageCache(fresh=self._config.fresh_id))
        entry = next((table.entries[0] for table in results.tables if table.protocol == protocol), None)
        trial.curves = run.record.curves
        if entry and entry.values(metric) and math.isfinite(entry.mean(metric)):
            trial.state, trial.score, trial.cause = "complete", entry.mean(metric), ""
            return
        why = entry.why_blank(metric) if entry else None
        refusals = [refusal for at, refusal in results.refusals if at == protocol]
        trial.state = "failed"
        trial.cause = refusals[0] if refusals else f"It has no {metric.name}{f', since {why}' if why else ''}."

    def _end_without_a_run(self, trial: Trial, failure: str) -> None:
        """A service that does not answer pauses a trial once. The next time, it fails, so that the search can go on."""
        config = self._config
        stored = (folder.readable_record() for folder in RunFolder.under(self._folder_of(trial)))
        record = next((each for each in stored if each and each.command == config.command_started), None)
        self._allowance.take([record] if record else [])
        has_limits = config.max_calls is not None or config.max_tokens is not None
        if record and record.is_poor_trial:
            trial.state, trial.curves = "stopped early", record.curves
        elif record and record.status == "stopped" and (has_limits or trial.state == "unfinished"):
            trial.state = "paused"
        else:
            trial.state = "failed"
        trial.cause = (record and record.error) or failure

    def _announce(self, trial: Trial) -> None:
        metric, best = self.subject.metric, self.stored.best(self.subject.metric)
        name = label_of(f"Trial {trial.number} of {self._options.trials}", self.subject.shown(trial.point))
        result = trial.state if trial.score is None else f"{metric.heading} {trial.score:.4f}"
        self._progress.note(f"{name}: {result}." + (f" The best is trial {best.number}." if best else ""))
