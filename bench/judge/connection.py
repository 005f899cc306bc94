"""Connects a judge to its LLM, for real or for a dry run."""

from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from ...core.errors import Stopped
from ...core.stages import StageCache
from ...systems import Context
from ...systems.hardware import Hardware
from ...systems.judge.judge import Judge, JudgeSettings, Rating
from ...systems.llm.dry_run import DryRunService
from ...systems.llm.service import Service
from ...systems.presets import resolve
from ...systems.progress import Progress
from ..config.run_options import Models
from ..run.dry_run import calls_text
from ..run.forecast import forecast_lines, is_slow
from ..tasks.registry import JUDGED_TASKS

T = TypeVar("T")

_MOST_UNREADABLE = 0.2
"""The share of unreadable answers above which the mean of the others is not trusted."""


class Connection:
    """Makes the judge that the options describe, and hands it to the work that is to be done with it."""

    def __init__(self, config: Models, progress: Progress) -> None:
        self._config, self._progress = config, progress
        self._hardware = Hardware(self._config.device, self._config.precision, StageCache())

    def dry_run(self, work: Callable[[Judge], object], dataset: str = "") -> list[str]:
        """What `work` would ask. Nothing is sent. The preset chooses its model by `dataset`."""
        service = DryRunService(self._config.limits, self._hardware, StageCache())
        judge = self._judge(service, Progress(), dataset)
        work(judge)
        calls = f"In all: {calls_text(service.planned.values(), has_all_calls=True)}. Cached replies are not counted."
        if service.planned and not judge.only_scores_options:
            calls += " That allows for asking each question twice. If all answers can be read, it takes half as many."
        return [calls, *forecast_lines(service.work, self._hardware, self._config.concurrency)]

    def run(self, work: Callable[[Judge], T], dataset: str = "") -> T:
        """Say what a large local model will cost, and then do `work`, which must change nothing but the cache."""
        self._hardware.require_device()
        judge = self._judge(Service(self._config.limits, self._hardware, StageCache()), self._progress, dataset)
        if is_slow(judge.settings.llm):
            for line in self.dry_run(work, dataset)[1:]:
                self._progress.note(line)
        return work(judge)

    def _judge(self, service: Service, progress: Progress, dataset: str) -> Judge:
        config = self._config
        settings = resolve(Judge, config.preset, dataset, config.set | ({"llm": config.llm} if config.llm else {}))
        task = next(iter(JUDGED_TASKS))
        context = Context(task, hardware=self._hardware, progress=progress, llm=service)
        return Judge(cast(JudgeSettings, settings), context)


def rating_notes(ratings: Sequence[Rating | None], what: str, fate: str) -> list[str]:
    """What a reader must know of the ratings. Raises `Stopped` if too many are missing for their mean to be trusted.

    `fate` says what becomes of those that could not be read.
    """
    read = [rating for rating in ratings if rating]
    lost, notes = len(ratings) - len(read), []
    if lost > _MOST_UNREADABLE * len(ratings):
        raise Stopped(
            f"The judge's answer could not be read for {lost:,} of {len(ratings):,} examples of {what}, so no score "
            "is kept. Choose another model, or allow longer replies with --set reply_tokens=N."
        )
    if lost:
        notes.append(
            f"The judge's answer could not be read for {lost:,} of {len(ratings):,}, which {fate}. "
            f"The coverage is {len(read) / len(ratings):.3f}."
        )
    if not all(rating.has_probabilities for rating in read):
        notes.append("Where the back end gave no probabilities, the judge's written answer counts.")
    if flipped := sum(rating.flipped for rating in read):
        notes.append(f"In {flipped:,} of {len(read):,} comparisons, the judge's choice changed with the order.")
    return notes
