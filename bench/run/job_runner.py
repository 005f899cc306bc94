"""One run: fit, predict, store."""

import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ...datasets import InputError, Query
from ...datasets.common.errors import Stopped, Unanswered, describe
from ...datasets.registry import seen_test_set
from ...datasets.titles.finder import ItemFinder
from ...metrics.registry import MAX_CUTOFF
from ...systems import Context, System
from ...systems.reuse import PREDICTIONS, now
from ..config.run_config import RunConfig
from ..store.folder import Run, RunFolder
from ..store.record import SOURCE, Record, StageRecord, about_data
from ..tasks.base import Line, StoredRun, Storing, is_unanswered
from ..tasks.registry import TASKS
from . import environment
from .idle_flags import has_local_llm
from .plan import Job

BATCH = 256
"""Queries in one call of `predict`. A run resumes at a multiple, so that it sees the batches of an unbroken one."""


class JobRunner:
    """Makes one run, goes on with it, or finds it done."""

    def __init__(self, job: Job, config: RunConfig, context: Context) -> None:
        self.job, self._context, self._command_started = job, context, config.command_started
        self.system = system = job.player()
        data = job.dataset
        self.stages = system.stages(job.training, context)
        trained_from = {model: at for stage in self.stages for model, at in stage.inputs.get("models", ())}
        self.record = Record(
            system=job.name,
            system_version=job.system.version,
            label=job.label,
            preset=config.preset if job.system.presets else None,
            settings=job.settings.model_dump(mode="json"),
            backbones=dict(system.backbones(job.task)),
            revisions={
                **trained_from,
                **system.revisions(context),
                **({SOURCE: system.source} if system.source else {}),
            },
            stages=[StageRecord(name=stage.name, version=stage.version, key=stage.key) for stage in self.stages],
            precision=_precision(system, context),
            seed=job.seed,
            round=config.round,
            setup=job.setup.name,
            setup_signature=job.setup.signature,
            recommender_only=job.recommender_only,
            prices=config.prices if system.llms() else None,
            **about_data(data, job.task, config.split, config.limit, len(job.questions)),
        )
        self.folder = RunFolder.of(self.record, config.out)

    def is_complete(self) -> bool:
        return self._finished(self._earlier()) is not None

    def _finished(self, earlier: Record | None) -> StoredRun | None:
        """The stored run, if it is complete. A damaged one is not, and is resumed from what can be read."""
        return self.folder.readable_run(earlier) if earlier and earlier.status == "complete" else None

    def _earlier(self) -> Record | None:
        """The stored record, if this run may build on what it describes."""
        stored = self.folder.readable_record()
        if self.system.is_live and self.job.asked:
            return None
        return stored if stored and self.record.round in (None, stored.round) else None

    def run(self) -> Run:
        """Do what is left of the run. A failure is recorded, and raised again."""
        if self.folder.is_locked():
            self._context.progress.note(f"Waiting for another process, which is making {self.record.title}.")
        with self.folder.lock():
            self.record.started = self.record.requested = now()
            earlier = self._earlier()  # a newer release's folder is refused before anything is written to it
            self.folder.keep_examples(self.job.questions, self.job.dataset)
            if earlier and (finished := self._finished(earlier)):
                self._reuse(earlier, finished)
            else:
                self._make(earlier)
        return Run(self.folder, self.record)

    def _reuse(self, earlier: Record, finished: StoredRun) -> None:
        current = self.record.model_dump(include={"requested", "items", "data_notes"})
        current["prices"] = self.record.prices or earlier.prices
        current["label"] = self.record.label if self.job.asked else earlier.label
        self.record = earlier.model_copy(update=current)
        if self.job.asked:
            self.record.reused = self.record.started < self._command_started
        self.folder.keep_demonstrations(finished.lines, self.job.dataset)
        self.folder.save(self.record)

    def _make(self, earlier: Record | None) -> None:
        job, record, folder, context = self.job, self.record, self.folder, self._context
        context.progress.note(record.title)
        record.libraries = environment.libraries()
        record.hardware = environment.hardware(context.hardware.device if record.precision else None)
        notes = context.hardware.notes if record.precision else []
        for note in notes:
            context.progress.note(note)
        done = self._resume(earlier)
        folder.begin(record)
        try:
            with self._timed("fit"):
                self.fit()
            record.depth = self._depth()
            with self._timed("predict"):
                self._predict(done)
            predictions = folder.predictions()
            folder.keep_demonstrations(predictions, job.dataset)
            notes += self._unanswered_notes(predictions)
        except Exception as error:
            record.reuse = context.cache.reused.totals()
            record.status, record.error = "stopped" if isinstance(error, Stopped) else "failed", describe(error)
            with suppress(OSError):  # on a full disk the run stays "running", which is resumed just the same
                folder.save(record)
                if not isinstance(error, Stopped | InputError):
                    (folder.path / "error.txt").write_text(traceback.format_exc(), encoding="utf-8")
            raise
        record.notes = [*notes, *self.system.notes, *TASKS[job.task].notes(predictions, job.dataset)]
        if self.system.services():
            record.error_rate = _error_rate(predictions)
        if self.system.llms():
            record.notes += seen_test_set(job.dataset.name)
        record.status, record.reuse = "complete", context.cache.reused.totals()
        folder.save(record)
        (folder.path / "error.txt").unlink(missing_ok=True)

    def _unanswered_notes(self, lines: Sequence[Line]) -> list[str]:
        """On the examples that a service failed. Raises `Stopped` if the system allows no such share."""
        failed = list(filter(is_unanswered, lines))
        if not failed:
            return []
        share, cause = len(failed) / len(lines), failed[0]["details"].get("error", "no cause is given")
        said = f"{len(failed):,} of {len(lines):,} examples got no answer, an error rate of {share:.1%} ({cause})."
        if share > getattr(self.job.settings, "max_unanswered", 0):
            self.folder.resume([], 1)
            raise Stopped(f"{said} Nothing is scored. Run it again or, to score the rest, --set max_unanswered=SHARE.")
        return [f"{said} They are left out of the scores."]

    def _resume(self, earlier: Record | None) -> int:
        """Keep what an earlier attempt predicted, and return for how many queries that is."""
        log = self._context.cache.reused
        ids = [query.id for query in self.job.queries] if earlier else []
        done = self.folder.resume(ids, BATCH)
        log.clear()
        if earlier:
            since = min([earlier.started, *(each.since for each in (earlier.reuse or {}).values())])
            for id in ids[:done]:
                log.add(PREDICTIONS, id, since)
        self.record.reuse = log.totals()
        return done

    def fit(self) -> None:
        self.system.fit(self.job.training, self._context)

    def _depth(self) -> int | None:
        """How many items the system means to rank, if it says."""
        depth = self.system.ranking_depth if TASKS[self.job.task].ranks else None
        if depth is not None and (type(depth) is not int or not 1 <= depth <= MAX_CUTOFF):
            raise InputError(f"Its ranking_depth must be a whole number from 1 to {MAX_CUTOFF}, not {depth!r}.")
        return depth

    def _predict(self, done: int) -> None:
        """After a service has failed some examples, the rest are still asked, so that their replies are cached."""
        queries, unanswered = self.job.queries, []
        storing = Storing(ItemFinder(self.job.training), self.record.depth, self.system.writes_masks)
        for start in self._context.progress.track(range(done, len(queries), BATCH), f"{self.job.name}: predicting"):
            try:
                lines = self._lines(queries[start : start + BATCH], storing)
            except Unanswered as failure:
                unanswered.append(failure)
            if not unanswered:
                self.folder.append(lines)
        if unanswered:
            raise Unanswered(sum(failure.count for failure in unanswered), unanswered[0].cause)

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
    def _timed(self, what: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.record.seconds[what] = round(time.monotonic() - started, 3)


def _error_rate(lines: Sequence[Line]) -> float | None:
    usages = [line["usage"] for line in lines if "usage" in line]
    calls = sum(usage["calls"] for usage in usages)
    return sum(usage["errors"] for usage in usages) / calls if calls else None


def _precision(system: System[Any], context: Context) -> str | None:
    """What the run computes in, if its predictions depend on that."""
    if not system.uses_hardware:
        return None
    return context.hardware.llm_precision if has_local_llm(system) else context.hardware.precision
