"""`compare`: the difference between two systems, or two folders of runs, on each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...datasets import InputError
from ...metrics import Metric
from ..analysis import contrasts
from ..analysis.results import SystemScores, Table
from ..analysis.splits import results_of_one_split
from ..analysis.view import View, is_run_of, may_have, one_named, require
from ..config.arguments import CompareArguments, OneSplit, Scores, Statistics, Tables, UnknownTitles
from ..config.declaring import takes
from ..store.folder import RunFolder
from .kinds.comparison import changed_examples, comparison_rows, comparison_table
from .model import DataRow, distinct
from .output import Output


@takes(CompareArguments)
def compare(arguments: CompareArguments) -> Output:
    """Give A less B on each metric, with its 95% interval and p-value. A list may be one text with commas.

    Returns:
        The differences, to print or `render`. Its `rows` has one for each metric that both sides have or, with
        `examples`, for each example that differs.

    Raises:
        InputError: If a side has no runs, or the two were not scored on the same examples by the same rules.
    """
    a, b, examples = arguments.a, arguments.b, arguments.examples
    view = View.of(arguments.given(Tables, OneSplit, Scores, UnknownTitles, Statistics))
    sides = (_side(side, arguments.folder, view, arguments.all_versions) for side in (a, b))
    (ours, our_failures), (theirs, their_failures) = sides
    pairs, refused = _pairs(ours, theirs)
    if not pairs:
        raise InputError(f"Cannot compare {a} with {b}. {refused[0] if refused else 'They share no dataset and task.'}")
    rows: list[DataRow] = []
    changed_rows: list[DataRow] = []
    tables, paper_tables, paper_view = [], [], view.with_display_names(pairs)
    for table in pairs:
        asked = [metric for metric in view.metrics if may_have(table, metric)] if view.metrics else view.scores(table)
        obstacles = {metric: _obstacle(table, metric) for metric in asked}
        refused += filter(None, obstacles.values())
        first, second = table.entries
        tested = contrasts.compare_all(((first, second, m) for m in asked if not obstacles[m]), view.test)
        rows += comparison_rows(table, tested)
        if tested and table in view.shown(pairs):
            tables.append(comparison_table(table, tested, view, for_paper=False))
            paper_tables.append(comparison_table(table, tested, paper_view, for_paper=True))
            if examples:
                changed, listed = changed_examples(table, view)
                changed_rows += changed
                tables.append(listed)
                paper_tables.append(listed)
    for metric in view.metrics:
        if not any(may_have(table, metric) for table in pairs):
            refused.append(f"The two sides share no task that has {metric.name}.")
    if not rows:
        raise InputError(f"None of these metrics can be tested for both. {refused[-1]}")
    left_out = [f"Left out: {why}" for why in distinct([*refused, *our_failures, *their_failures])]
    return Output(changed_rows if examples else rows, tables, paper_tables, omissions=left_out)


def _obstacle(table: Table, metric: Metric) -> str | None:
    """Why the table's two rows cannot be compared on the metric, if they cannot."""
    for entry in table.entries:
        if not entry.values(metric):
            since = f", since {entry.why_blank(metric)}" if entry.why_blank(metric) else ""
            return f"On {table.data}, {entry.label} has no {metric.name}{since}."
    judges = [entry.judge_signature(metric) for entry in table.entries]
    if judges[0] != judges[1]:
        return f"The two sides were not judged alike on {metric.name} ({judges[0]} against {judges[1]})."
    return None


def _side(side: str | Path, folder: Path, view: View, all_versions: bool) -> tuple[list[Table], list[str]]:
    """Its tables, and a sentence for all that they leave out."""
    is_folder = isinstance(side, Path) or (Path(side).expanduser().is_dir() and bool(RunFolder.under(Path(side))))
    if not is_folder and not RunFolder.under(folder):
        raise InputError(f"There are no runs under {side}, and none under {folder} to find that name among. Use --dir.")
    searched, systems = (side, []) if is_folder else (folder, [str(side)])
    results, runs = results_of_one_split(searched, view, all_versions=all_versions, systems=systems)
    tables = view.select(results.tables)
    if is_folder:
        return tables, [*view.absent(results.tables), *results.failures]
    require(str(side), tables)
    chosen = [replace(table, entries=[entry]) for table in tables if (entry := one_named(str(side), table))]
    troubles = {run.record.trouble for run in runs if is_run_of(str(side), run.record)}
    return chosen, [*view.absent(results.tables), *(failure for failure in results.failures if failure in troubles)]


def _pairs(ours: Sequence[Table], theirs: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """A table of two systems for each comparison, and a sentence for each that is refused."""
    others = {table.signature: table for table in theirs}
    pairs, refused = [], []
    for table in ours:
        if other := others.get(table.signature):
            matched = list(_matched(table, other))
            pairs += [replace(table, entries=list(pair)) for pair in matched]
            if not matched:
                refused.append(f"On {table.data} the folders hold several systems, and none of one name.")
        elif alike := [t for t in theirs if (t.task.name, t.protocol) == (table.task.name, table.protocol)]:
            nearest = max(alike, key=lambda t: t.record.dataset == table.record.dataset)
            refused.append(f"The signatures are unlike: {table.conditions.difference(nearest.conditions)}.")
    return pairs, refused


def _matched(ours: Table, theirs: Table) -> Iterator[tuple[SystemScores, SystemScores]]:
    """The one system of each side, trivial baselines aside; else those of the same label."""
    first, second = ([e for e in table.entries if not e.trivial] or table.entries for table in (ours, theirs))
    if len(first) == len(second) == 1:
        yield first[0], second[0]
    else:
        yield from ((one, other) for one in first for other in second if one.label == other.label)
