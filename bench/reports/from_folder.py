"""`report`: the scores of the runs under a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...datasets import InputError
from ..analysis.results import gather, stored_runs
from ..analysis.view import View
from ..config.defaults import DEFAULT_OUT
from ..config.layout import read_layout
from .report import Report


def report(
    folder: str | Path = DEFAULT_OUT,
    *,
    protocol: str | None = None,
    datasets: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    systems: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    reference: str | None = None,
    test: str | None = None,
    digits: int | None = None,
    errors: str | None = None,
    published: bool = False,
    all_versions: bool = False,
    per_example: bool = False,
    by: str | None = None,
    unresolved: bool = False,
    layout: str | Path | Mapping[str, Any] | None = None,
    notes: str | None = None,
    cases: str | Sequence[str] | None = None,
    appendix: bool = False,
) -> Report:
    """Score every finished run under a folder. A list may be one text with commas.

    Args:
        folder: Searched for runs, at any depth.
        protocol: Only `standard`, `novel` or `paper`.
        datasets: Only these datasets.
        tasks: Only these tasks.
        systems: Only these rows, in this order, by name or label.
        metrics: These columns, in place of each task's usual ones: `recall@20`, `bleu-4`, or `file.py:Class`.
        reference: Test every row against this system. By default each column's best is tested against its second.
        test: `dialogues` (the default) or `seeds`: the noise that the tests cover.
        digits: The decimals to print. The default is 4.
        errors: `se` for standard errors over seeds, `ci` for 95% intervals over dialogues, or `none`.
        published: Add the figures that papers give.
        all_versions: Keep the runs that newer code, prompts or data have replaced.
        per_example: Make the report's rows one for each example, in place of one for each score.
        by: Give the scores for each `turn`, each filter `key`, or each value of a field of the dialogues.
        unresolved: List the names in the rankings that are unknown, ambiguous or repeated, and the replies in which
            no list was found, in place of the scores.
        layout: A TOML file, or a dict, with one table's names, groups, columns, caption and label. Arguments win.
        notes: What stands under a table: `full`, `short` or `none`. The default is `short` in LaTeX, and else `full`.
        cases: Show these examples or dialogues with each system's output, in place of the scores.
        appendix: List each system's settings and compute, in place of the scores.

    Returns:
        The scores, to print, render or turn into a data frame.

    Raises:
        InputError: If there are no such runs, a name is unknown, a run is damaged, or a plug-in metric fails.
    """
    view = View.with_layout(
        {
            "protocol": protocol,
            "datasets": datasets,
            "tasks": tasks,
            "systems": systems,
            "metrics": metrics,
            "reference": reference,
            "test": test,
            "digits": digits,
            "errors": errors,
            "published": published or None,
            "notes": notes,
        },
        None if layout is None else read_layout(layout),
    )
    lists = {"--unresolved": unresolved, "--cases": cases, "--appendix": appendix}
    asked = [flag for flag, given in (lists | {"--by or --per-example": by or per_example}).items() if given]
    if len(asked) > 1:
        raise InputError(f"{asked[0]} lists no scores, and does not go with {asked[1]}. Keep one.")
    if metrics and any(lists.values()):
        raise InputError(f"{asked[0]} lists no scores, and does not go with --metrics. Keep one.")
    ids = [id.strip() for id in (cases.split(",") if isinstance(cases, str) else cases or ()) if id.strip()]
    results = gather(stored_runs(folder), view.metrics, all_versions=all_versions)
    result = Report(results, view, per_example=per_example, by=by, unresolved=unresolved, cases=ids, appendix=appendix)
    if not result:
        reasons = " ".join(result.omissions) or "Their tasks do not have it."
        raise InputError(f"No run under {folder} has {view.protocol or 'any'} scores. {reasons}")
    return result
