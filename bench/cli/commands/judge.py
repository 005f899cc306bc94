"""`bench judge`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ....core.errors import InputError
from ...config.defaults import DEFAULT_OUT
from .. import flags


def judge(
    folder: flags.Folder = DEFAULT_OUT,
    llm: flags.LLM = None,
    rubrics: Annotated[
        flags.Several, Option("--rubrics", "--rubric", metavar="A,B", help="From `bench list rubrics`, or FILE.toml.")
    ] = None,
    versus: Annotated[str | None, Option(metavar="SYSTEM", help="Compare each system with this one.")] = None,
    agreement: Annotated[bool, Option("--agreement", help="Correlate the judge with people's ratings.")] = False,
    sheets: Annotated[flags.Several, Option(metavar="A,B", help="For --agreement: filled `bench rate` sheets.")] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="Of those sheets. Default: key.json.")] = None,
    split: flags.Split = None,
    data_dir: flags.DataDir = None,
    systems: flags.Only = None,
    datasets: flags.Only = None,
    tasks: flags.Only = None,
    limit: flags.Limit = None,
    format: Annotated[str, Option(metavar="table|markdown|csv|json|latex|html", help="Default: table.")] = "table",
    preset: flags.Preset = None,
    set: flags.Set = None,
    device: flags.Device = None,
    precision: flags.Precision = None,
    concurrency: flags.Concurrency = None,
    retries: flags.Retries = None,
    timeout: flags.Timeout = None,
    max_calls: flags.MaxCalls = None,
    max_tokens: flags.MaxTokens = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the LLM calls, and stop.")] = False,
) -> None:
    """Have an LLM rate stored responses and talks, or measure its agreement with people."""
    from ...judge.agreement import Comparison
    from ...judge.connection import Connection
    from ...judge.stored import StoredRuns
    from ...reports.writers import require_format
    from ...run.progress_bars import Bars

    require_format(format)
    view = {"systems": flags.joined(systems), "datasets": flags.joined(datasets), "tasks": flags.joined(tasks)}
    people = {"sheets": flags.joined(sheets), "key": key, "split": split, "data_dir": data_dir}
    choices = {"rubrics": flags.joined(rubrics), "limit": limit}
    connection = Connection(
        Bars(),
        llm=llm,
        set=flags.settings(set),
        preset=preset,
        device=device,
        precision=precision,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        max_calls=max_calls,
        max_tokens=max_tokens,
    )
    if agreement:
        _refuse(view | {"versus": versus}, "does not go with --agreement")
        comparison = Comparison(choices | people)
        text = (
            "\n".join(comparison.plan(connection)) if dry_run else comparison.measure(connection, folder).render(format)
        )
    else:
        _refuse(people, "needs --agreement")
        runs = StoredRuns(folder, view, choices | {"versus": versus})
        text = "\n".join(runs.plan(connection)) if dry_run else runs.judge(connection).render(format)
    flags.show(text)


def _refuse(options: dict[str, Any], why: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} {why}.")
