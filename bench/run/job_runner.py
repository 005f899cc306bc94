"""One run: fit, predict, store."""

import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from ...core.digest import file_sha256
from ...core.errors import Stopped, Unanswered, describe
from ...core.libraries import code_fingerprint
from ...core.plugins.watching import Watch, gathering
from ...core.reuse import PREDICTIONS, now
from ...core.secrecy.hiding import secrets_in, without_secrets
from ...core.secrecy.redaction import redacted, redacted_note
from ...core.stages import Stage, StageCache
from ...datasets import InputError, Query
from ...datasets.batches import ordered_batches
from ...datasets.registry import is_public, seen_test_set
from ...datasets.titles.finder import ItemFinder
from ...metrics.costs import lacks_token_counts
from ...metrics.registry import MAX_CUTOFF
from ...systems import Context, System
from ..config.run_config import RunConfig
from ..store.earlier import set_aside
from ..store.folder import Run, RunFolder
from ..store.labelled import copy, twins
from ..store.migrations.folders import move_labelled
from ..store.record import SOURCE, Record, StageRecord, about_data
from ..tasks.abilities import RankingTask
from ..tasks.base import Line, StoredRun, Storing, is_unanswered
from ..tasks.registry import TASKS
from . import environment
from .commit import current_commit
from .curves import CurveLog, PoorTrial
from .idle_flags import has_local_llm
from .plan import Job

BATCH = 256
"""The most queries in one call of `predict`."""
_LABEL = ("label", "name", "changes")
"""A record's fields that say what its row is called."""


class JobRunner:
    """Makes one run, goes on with it, or finds it done."""

    def __init__(self, job: Job, config: RunConfig, context: Context) -> None:
        self.job, self._config = job.with_fresh_plugins(config), config
        self.context = replace(context, cache=context.cache.for_source(self.job.system.source))
        self._watches: set[Watch] = set()
        with gathering(self._watches):
            self.system = self.job.build()
            self.stages = self.system.stages(self.job.training, self.context)
            self.record = self._new_record()
        self._out = job.trial.folder if job.trial else config.out
        self.folder = RunFolder.of(self.record, self._out)

    def _new_record(self) -> Record:
        job, config, system, context = self.job, self._config, self.system, self.context
        tuned = config.tuned
        trained_from = {model: at for stage in self.stages for model, at in stage.inputs.get("models", ())}
        return Record(
            system=job.name,
            system_version=job.system.version,
            label=job.label,
            name=job.variant.given_label or job.name,
            changes=job.variant.shown | job.setup.changes(job.system),
            labelled=bool(job.variant.given_label),
            preset=config.preset if job.system.presets else None,
            settings=without_secrets(job.settings),
            backbones=dict(system.backbones(job.task)),
            revisions={
                **trained_from,
                **system.revisions(context),
                **({SOURCE: system.source} if system.source else {}),
            },
            files=self._files(),
            is_live=system.is_live,
            stages=[StageRecord(name=stage.name, version=stage.version, key=stage.key) for stage in self.stages],
            tuning=tuned if tuned and (tuned.system, tuned.task) == (job.name, job.task) else None,
            precision=_precision(system, context),
            seed=job.seed,
            round=config.fresh_id,
            command="" if self._is_bystander else config.command_started,
            sharded=config.shard not in (None, (1, 1)),
            setup=job.setup.name,
            setup_signature=job.setup.signature,
            setup_rules=dict(job.setup.rules),
            recommender_only=job.recommender_only,
            prices=config.prices if system.llms() or system.services() else None,
            **about_data(
                job.dataset, job.task, config.split, config.limit, len(job.questions), every_turn=config.every_turn
            ),
        )

    @cached_property
    def batches(self) -> list[list[Query]]:
        """The queries as they are asked. A resumed run has the batches of an unbroken one."""
        queries = self.job.queries
        return [[queries[place] for place in batch] for batch in ordered_batches(queries, BATCH)]

    def is_complete(self) -> bool:
        return self._finished(self._earlier()) is not None or self._twin() is not None

    def _finished(self, earlier: Record | None) -> StoredRun | None:
        """The stored run, if it is complete. A damaged one is not, and is resumed from what can be read."""
        return self.folder.readable_run(earlier) if earlier and earlier.status == "complete" else None

    def _earlier(self) -> Record | None:
        """The stored record, if this run may build on what it describes."""
        stored = self.folder.readable_record()
        return stored if stored and self._may_build_on(stored) and not self.folder.was_edited(stored) else None

    def _may_build_on(self, stored: Record) -> bool:
        if self.system.is_live and self.job.asked:
            return False
        # Up to format 2 a batch held later turns of its dialogues, and a plug-in's files were not watched.
        if stored.files is None and (self._watches or stored.status != "complete"):
            return False
        return self.record.round in (None, stored.round)

    def _twin(self) -> Run | None:
        """The same run, finished under another label."""
        others = (run for run in twins(self.record, self._out) if run.folder.path != self.folder.path)
        usable = (run for run in others if self._may_build_on(run.record) and not run.folder.was_edited(run.record))
        return next((run for run in usable if run.folder.readable_run(run.record)), None)

    def run(self) -> Run:
        """Do what is left of the run. A failure is recorded, and raised again."""
        move_labelled(self.record, self._out)
        if not (self.job.asked or self.record.labelled or self._earlier()) and (twin := self._twin()):
            self.folder = twin.folder  # a run that is only needed adds no row beside a labelled one
        if self.folder.is_locked():
            self.context.progress.note(f"Waiting for another process, which is making {self.record.title}.")
        with self.folder.lock(), gathering(self._watches):
            self.record.started = self.record.requested = now()
            earlier = self._earlier()  # a newer release's folder is refused before anything is written to it
            if stored := self.folder.readable_record():
                self.record.tuning = self.record.tuning or stored.tuning
                if stored.has_history and stored.status != "running" and not earlier:
                    set_aside(self.folder, stored)
            elif not self.system.is_live and (twin := self._twin()):
                if self.job.variant.changes:  # else they are the preset's settings, which no search has chosen
                    self.record.tuning = self.record.tuning or twin.record.tuning
                copy(twin.folder, self.folder)
                earlier = twin.record.model_copy(update=self.record.model_dump(include={*_LABEL, "labelled"}))
            if earlier or not self._is_public_baseline:
                self._finish(earlier)
            else:
                self._finish_through_cache()
        return Run(self.folder, self.record)

    def _finish(self, earlier: Record | None) -> None:
        is_remembered = is_public(self.job.dataset.name)  # the labels of a user's own data may have gained fields
        if is_remembered and earlier and earlier.status == "complete" and StageCache().recall(self._found_whole()):
            self._reuse(earlier)
            return
        self.folder.keep_examples(self.job.questions, self.job.dataset)
        if earlier and (finished := self._finished(earlier)):
            self.folder.keep_demonstrations(finished.lines, self.job.dataset)
            self._reuse(earlier)
        else:
            self._make(earlier)
        if is_remembered:
            with suppress(OSError):  # the cache may be read-only
                StageCache().keep(self._found_whole(), True)

    def _found_whole(self) -> Stage:
        """Says that the folder's files, as they are now, are this run's."""
        files = {path.name: file_sha256(path) for path in self.folder.path.glob("*.jsonl")}
        return Stage("whole-runs", 1, {"run": self.record.id, "files": files, "code": code_fingerprint()})

    @property
    def _is_bystander(self) -> bool:
        """Whether it is a trivial baseline that only runs beside other systems."""
        return not self.job.asked and self.job.name in TASKS[self.job.task].baselines

    @property
    def _is_public_baseline(self) -> bool:
        """Whether it is a bystander on data that is the same for everyone."""
        job = self.job
        return self._is_bystander and is_public(job.dataset.name) and not job.setup.signature and not self._config.fresh

    def _finish_through_cache(self) -> None:
        """Such a run is made once, and then copied into each folder of runs that needs it."""

        def make(cached: Path) -> None:
            self._finish(None)
            copy(self.folder, RunFolder(cached))
            RunFolder(cached).save(self.record)

        inputs = {"run": self.record.id, "code": code_fingerprint(), "libraries": environment.libraries()}
        try:
            cached = RunFolder(StageCache().get(Stage("baselines", 1, inputs), make))
        except OSError:  # the cache may be read-only
            self._finish(None)
            return
        if self.record.status != "complete":
            copy(cached, self.folder)
            self._reuse(cached.record())

    def _reuse(self, earlier: Record) -> None:
        of_command = {*_LABEL, "command", "sharded"} if self.job.asked else set()
        of_data = {"items", "data_notes", "kept_fields", "dataset_folder"}
        current = self.record.model_dump(include={"requested", "is_live", *of_data, *of_command})
        current |= {"tuning": self.record.tuning, "spent": (0, 0)}
        current["prices"] = self.record.prices or earlier.prices
        self.record = earlier.model_copy(update=current)
        if self.job.asked:
            self.record.reused = self.record.started < self._config.command_started
        self.folder.save(self.record)

    def _files(self) -> dict[str, dict[str, str]]:
        return {watch.ledger.version: watch.ledger.inputs for watch in self._watches if watch.is_loaded}

    def _make(self, earlier: Record | None) -> None:
        job, record, folder, context = self.job, self.record, self.folder, self.context
        context.progress.note(record.title)
        record.libraries = environment.libraries()
        record.commit = self._config.commit or (current_commit() if record.has_history else None)
        record.hardware = environment.hardware(context.hardware.device if record.precision else None)
        notes = context.hardware.notes if record.precision else []
        for note in notes:
            context.progress.note(note)
        done = self._resume(earlier)
        if earlier and done:
            record.files = earlier.files
        folder.begin(record)
        try:
            with self._counting_calls():
                with self._timed("fit"):
                    self.fit()
                record.depth, record.is_untrained = self._depth(), self.system.is_untrained
                with self._timed("predict"):
                    self._predict(done)
            predictions = folder.predictions()
            folder.keep_demonstrations(predictions, job.dataset)
            notes += self._unanswered_notes(predictions)
        except Exception as error:
            record.reuse = context.cache.reused.totals()
            record.status = "stopped" if isinstance(error, Stopped) else "failed"
            record.error, record.is_poor_trial = printable_error(job, error), isinstance(error, PoorTrial)
            with suppress(OSError):  # on a full disk the run stays "running", which is resumed just the same
                folder.save(record)
                if not isinstance(error, Stopped | InputError):
                    trace = redacted(traceback.format_exc(), secrets_in(job.settings))
                    (folder.path / "error.txt").write_text(trace, "utf-8")
            raise
        notes += [redacted_note(note, secrets_in(job.settings)) for note in self.system.notes]
        record.notes = [*notes, *TASKS[job.task].notes(predictions, job.dataset)]
        if self.system.services():
            record.error_rate = _error_rate(predictions)
            record.notes += _uncounted_notes(predictions, is_priced=bool(record.prices))
        if self.system.llms():
            record.notes += seen_test_set(job.dataset.name)
        record.status, record.reuse = "complete", context.cache.reused.totals()
        record.predictions = folder.predictions_fingerprint()
        folder.save(record)
        (folder.path / "error.txt").unlink(missing_ok=True)

    def _unanswered_notes(self, lines: Sequence[Line]) -> list[str]:
        """A note on the examples that a service failed. Raises `Stopped` if the system allows no such share."""
        failed = list(filter(is_unanswered, lines))
        if not failed:
            return []
        share, cause = len(failed) / len(lines), failed[0]["details"].get("error", "no cause is given")
        summary = f"{len(failed):,} of {len(lines):,} examples got no answer, an error rate of {share:.1%} ({cause})."
        if share > getattr(self.job.settings, "max_unanswered", 0):
            self.folder.resume([])
            remedy = "Run it again or, to count them as wrong, --set max_unanswered=SHARE."
            raise Stopped(f"{summary} Nothing is scored. {remedy}")
        return [f"{summary} They count as wrong."]

    def _resume(self, earlier: Record | None) -> int:
        """Keep what an earlier attempt predicted, and return for how many batches that is."""
        log = self.context.cache.reused
        ids = [[query.id for query in batch] for batch in self.batches] if earlier else []
        done = self.folder.resume(ids)
        log.clear()
        if earlier:
            since = min([earlier.started, *(each.since for each in (earlier.reuse or {}).values())])
            for id in chain.from_iterable(ids[:done]):
                log.add(PREDICTIONS, id, since)
        self.record.reuse = log.totals()
        return done

    def fit(self) -> None:
        log = CurveLog(self.context.progress, self.job.trial.medians if self.job.trial else {})
        self.record.curves = log.curves
        self.system.fit(self.job.training, log.watching(self.context))

    def _depth(self) -> int | None:
        """How many items the system means to rank, if it says."""
        depth = self.system.ranking_depth if isinstance(TASKS[self.job.task], RankingTask) else None
        if depth is not None and (type(depth) is not int or not 1 <= depth <= MAX_CUTOFF):
            raise InputError(f"Its ranking_depth must be a whole number from 1 to {MAX_CUTOFF}, not {depth!r}.")
        return depth

    def _predict(self, done: int) -> None:
        """Predict and store the batches after the first `done`.

        Once a service has failed a batch, no more answers are stored. Each other dialogue is still asked its next
        query, so that the reply is in the cache when the run is resumed.
        """
        storing = Storing(ItemFinder(self.job.training), self.record.depth, self.system.writes_masks)
        failures: list[Unanswered] = []
        held_back: set[str] = set()
        for batch in self.context.progress.track(self.batches[done:], f"{self.job.name}: predicting"):
            queries = [query for query in batch if query.dialogue not in held_back]
            try:
                lines = self._lines(queries, storing) if queries else []
            except Unanswered as failure:
                failures.append(failure)
            if failures:
                held_back.update(query.dialogue for query in queries)
            else:
                self.folder.append(lines)
                self._keep_files()
        if failures:
            raise Unanswered(sum(failure.count for failure in failures), failures[0].cause)
        self.folder.put_in_order([query.id for query in self.job.queries])

    def _keep_files(self) -> None:
        """Record the files that have been read by now, which the stored predictions may come from."""
        if (files := (self.record.files or {}) | self._files()) != self.record.files:
            self.record.files = files
            self.folder.save(self.record)

    def _lines(self, queries: Sequence[Query], storing: Storing) -> list[Line]:
        predictions = self.system.predict(queries)
        if len(predictions) != len(queries):
            raise ValueError(f"{len(predictions)} predictions came back for {len(queries)} queries.")
        lines = []
        for query, prediction in zip(queries, predictions, strict=True):
            try:
                lines.append({"id": query.id, **TASKS[self.job.task].to_line(prediction, storing)})
            except ValueError as error:
                raise ValueError(f"Bad prediction for {query.id}: {error}.") from error
        return lines

    @contextmanager
    def _counting_calls(self) -> Iterator[None]:
        calls_before, tokens_before = self.context.llm.budget.spent
        try:
            yield
        finally:
            calls, tokens = self.context.llm.budget.spent
            self.record.spent = calls - calls_before, tokens - tokens_before

    @contextmanager
    def _timed(self, what: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.record.seconds[what] = round(time.monotonic() - started, 3)


def printable_error(job: Job, error: Exception) -> str:
    """A system's error may repeat its settings. The message of a `Stopped` is crsbench's own, and is already safe."""
    secrets = [] if isinstance(error, Stopped) else secrets_in(job.settings)
    return redacted(describe(error), secrets)


def _uncounted_notes(lines: Sequence[Line], *, is_priced: bool) -> list[str]:
    """A note on a service's answers that have no token counts, if others have them or a cost is asked for."""
    usages = [line["usage"] for line in lines if "usage" in line and not is_unanswered(line)]
    uncounted = sum(map(lacks_token_counts, usages))
    if not uncounted or (uncounted == len(usages) and not is_priced):
        return []
    effect = "so there is no cost" if uncounted == len(usages) else "and the tokens and cost are those of the others"
    return [f"{uncounted:,} of {len(usages):,} answers came without token counts, {effect}."]


def _error_rate(lines: Sequence[Line]) -> float | None:
    usages = [line["usage"] for line in lines if "usage" in line]
    calls = sum(usage["calls"] for usage in usages)
    return sum(usage["errors"] for usage in usages) / calls if calls else None


def _precision(system: System[Any], context: Context) -> str | None:
    """What the run computes in, if its predictions depend on that."""
    if not system.uses_hardware:
        return None
    return context.hardware.llm_precision if has_local_llm(system) else system.computes_on(context.hardware).precision
