"""`judge` and `judge_agreement`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...systems.progress import Progress
from ..config.defaults import DEFAULT_OUT
from ..reports.output import Output
from ..reports.report import Report
from ..run.progress_bars import Bars
from .agreement import Comparison
from .connection import Connection
from .stored import StoredRuns


def judge(
    folder: str | Path = DEFAULT_OUT,
    *,
    rubrics: str | Path | Sequence[str | Path] | None = None,
    versus: str | None = None,
    systems: str | Sequence[str] | None = None,
    datasets: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    limit: int | None = None,
    llm: str | None = None,
    set: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Any,
) -> Report:
    """Have an LLM rate the stored responses and talks. The scores stay with the runs, as metrics `judged-RUBRIC`.

    Args:
        folder: Searched for runs.
        rubrics: Names from `bench list rubrics`, or TOML files. By default responses get `relevance`, and talks
            `overall`.
        versus: Compare each system with this one, in both orders. The metrics are then `judged-RUBRIC-wins`.
        systems: Only these, by name or label.
        datasets: Only these datasets.
        tasks: Only these tasks.
        limit: Judge a fixed sample of this many dialogues.
        llm: The judge, as `BACKEND:MODEL[@URL]` or `file.py:Class`. The default is the preset's local model.
        set: Its settings, such as `temperature` or `prompts`.
        quiet: Show no progress.
        **options: `preset`, `device`, `precision`, `concurrency`, `retries`, `timeout`, `max_calls` and `max_tokens`,
            as for `run`.

    Returns:
        The judged scores.

    Raises:
        InputError: For a bad argument or rubric, or if there is nothing to judge.
        Exception: If a limit is reached, the service fails, or its answers cannot be read. Replies so far are cached.
    """
    view = {"systems": systems, "datasets": datasets, "tasks": tasks}
    connection = Connection(Progress() if quiet else Bars(), llm=llm, set=set, **options)
    return StoredRuns(folder, view, {"rubrics": rubrics, "versus": versus, "limit": limit}).judge(connection)


def judge_agreement(
    folder: str | Path = DEFAULT_OUT,
    *,
    rubrics: str | Path | Sequence[str | Path] | None = None,
    sheets: str | Path | Sequence[str | Path] | None = None,
    key: str | Path | None = None,
    split: str | None = None,
    limit: int | None = None,
    data_dir: str | Path | None = None,
    llm: str | None = None,
    set: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Any,
) -> Output:
    """Correlate a judge's ratings with people's. Tables of that judge's scores then quote the figure.

    Args:
        folder: The runs under it that this judge has rated get a copy of the figure.
        rubrics: The default is each built-in one that the people rated.
        sheets: Sheets of `export_sheet` that raters have filled in. The default is the people of CRSArena-Eval.
        key: The key of those sheets. The default is `key.json`.
        split: Of CRSArena-Eval: `test` (the default), or `valid` for tuning a prompt.
        limit: Use a fixed sample of this many conversations.
        data_dir: Where `crsarena-eval` is. The default is `BENCH_DATA`, or else it is downloaded.
        llm: As for `judge`.
        set: As for `judge`.
        quiet: Show no progress.
        **options: As for `judge`.

    Returns:
        A row for each rubric, with the judge's correlation, that of a reply's length, and their intervals.

    Raises:
        InputError: For a bad argument, rubric or sheet.
    """
    choices = {"rubrics": rubrics, "sheets": sheets, "key": key, "split": split, "limit": limit, "data_dir": data_dir}
    connection = Connection(Progress() if quiet else Bars(), llm=llm, set=set, **options)
    return Comparison(choices).measure(connection, folder)
