"""Progress on standard error: bars on a terminal, a line now and then in a log."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from rich import progress as rich
from rich.console import Console

from ...systems.progress import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 20.0


class Bars(Progress):
    def __init__(self, *, lines: bool = False) -> None:
        """`lines` is for processes that share a terminal."""
        interactive = False if lines else None
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, force_interactive=interactive)

    def note(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def track(self, steps: Sequence[T], what: str) -> Iterator[T]:
        return self._bar(steps, what) if self._console.is_interactive else self._lines(steps, what)

    def _bar(self, steps: Sequence[T], what: str) -> Iterator[T]:
        columns = (
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.MofNCompleteColumn(),
            rich.TimeRemainingColumn(),
            "left",
        )
        with rich.Progress(*columns, console=self._console, transient=True, refresh_per_second=2) as bar:
            yield from bar.track(steps, description=what)

    def _lines(self, steps: Sequence[T], what: str) -> Iterator[T]:
        """The rate leaves out the latest step, which may be the first of a batch whose others end at once."""
        started = shown = before = time.monotonic()
        for done, step in enumerate(steps, start=1):
            yield step
            now = time.monotonic()
            if now - shown >= _SECONDS_BETWEEN_LINES:
                line = f"{what}: {done}/{len(steps)}"
                if done > 1:
                    line += f", {timedelta(seconds=round((before - started) / (done - 1) * (len(steps) - done)))} left"
                self.note(line)
                shown = now
            before = now
