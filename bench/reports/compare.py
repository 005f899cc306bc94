"""`compare`: the difference between two systems, or two folders of runs, on each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.plurals import counted
from ...datasets import InputError
from ...metrics import Metric
from ...metrics.stats.inference import POWER
from ..analysis import contrasts
from ..analysis.contrasts import Contrast, p_text
from ..analysis.results import SystemScores, Table, gather, stored_runs
from ..analysis.sample_size import sample_size
from ..analysis.signatures import metric_signature
from ..analysis.view import View, may_have, one_named, require
from ..config.arguments import CompareArguments, Scores, Statistics, Tables
from ..config.declaring import takes
from ..store.folder import RunFolder
from . import judge_notes, provenance, size_notes
from .changes import changed_examples
from .output import Output
from .sheet import Sheet
from .sheets import render_sheets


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
    view = View.of(arguments.given(Tables, Scores, Statistics))
    sides = (_side(side, arguments.folder, view, arguments.all_versions) for side in (a, b))
    (ours, our_failures), (theirs, their_failures) = sides
    pairs, refused = _pairs(ours, theirs)
    if not pairs:
        raise InputError(f"Cannot compare {a} with {b}. {refused[0] if refused else 'They share no dataset and task.'}")
    rows, changes, blocks, sheets, shown = [], [], [], [], view.shown(pairs)
    for table in pairs:
        first, second = table.entries
        wanted = []
        for metric in [each for each in view.metrics if may_have(table, each)] if view.metrics else view.scores(table):
            if obstacle := _obstacle(table, metric):
                refused.append(obstacle)
            else:
                wanted.append(metric)
        found = contrasts.compare_all(((first, second, metric) for metric in wanted), view.test)
        rows += [_row(table, contrast, contrasts.tested(found)) for contrast in found]
        if found and table in shown:
            blocks.append(render_sheets([_sheet(table, found, view)], "table"))
            sheets.append(_paper_sheet(table, found, view.with_display_names(pairs)))
            if examples:
                changed, sheet = changed_examples(table, view)
                changes += changed
                sheets.append(sheet)
                blocks.append(render_sheets([sheet], "table"))
    for metric in view.metrics:
        if not any(may_have(table, metric) for table in pairs):
            refused.append(f"The two sides share no task that has {metric.name}.")
    if not rows:
        raise InputError(f"None of these metrics can be tested for both. {refused[-1]}")
    left_out = [f"Left out: {why}" for why in dict.fromkeys([*refused, *our_failures, *their_failures])]
    return Output(
        changes if examples else rows,
        "\n\n".join([*blocks, "\n".join([*provenance.notes(shown, view), *left_out])]).strip(),
        _sheets=sheets,
        omissions=left_out,
    )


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
    is_folder = isinstance(side, Path) or (Path(side).expanduser().is_dir() and bool(RunFolder.under(Path(side))))
    if not is_folder and not RunFolder.under(folder):
        raise InputError(f"There are no runs under {side}, and none under {folder} to find that name among. Use --dir.")
    results = gather(stored_runs(side if is_folder else folder), view.metrics, all_versions=all_versions)
    tables = view.select(results.tables)
    if is_folder:
        return tables, [*view.absent(results.tables), *results.failures]
    require(str(side), tables)
    chosen = [replace(table, entries=[entry]) for table in tables if (entry := one_named(str(side), table))]
    failures = [failure for failure in results.failures if failure.lower().startswith(f"{side} ".lower())]
    return chosen, [*view.absent(results.tables), *failures]


def _pairs(ours: Sequence[Table], theirs: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """A table of two lines for each comparison, and a sentence for each that is refused."""
    others = {table.signature: table for table in theirs}
    pairs, refused = [], []
    for table in ours:
        if other := others.get(table.signature):
            matched = list(_matched(table, other))
            pairs += [replace(table, entries=list(pair)) for pair in matched]
            if not matched:
                refused.append(f"On {table.data} the folders hold several systems, and none of one name.")
        elif alike := [t for t in theirs if (t.about.task, t.protocol) == (table.about.task, table.protocol)]:
            nearest = max(alike, key=lambda t: t.about.dataset == table.about.dataset)
            refused.append(f"The signatures are unlike: {table.conditions.difference(nearest.conditions)}.")
    return pairs, refused


def _matched(ours: Table, theirs: Table) -> Iterator[tuple[SystemScores, SystemScores]]:
    """The one system of each side, trivial baselines aside; else those of the same label."""
    first, second = ([e for e in table.entries if not e.trivial] or table.entries for table in (ours, theirs))
    if len(first) == len(second) == 1:
        yield first[0], second[0]
    else:
        yield from ((one, other) for one in first for other in second if one.label == other.label)


def _row(table: Table, contrast: Contrast, comparisons: int) -> dict[str, Any]:
    a, b, metric, difference, adjusted = contrast
    low, high = difference.interval or (None, None)
    return {
        "a": a.label,
        "b": b.label,
        "dataset": table.about.dataset,
        "task": table.about.task,
        "protocol": table.protocol,
        "metric": metric.name,
        "mean_a": a.mean(metric),
        "mean_b": b.mean(metric),
        "difference": difference.value,
        "low": low,
        "high": high,
        "p": difference.p,
        "p_holm": adjusted,
        "significant": contrast.significant,
        "test": difference.test,
        "remark": difference.remark or None,
        "n": min(sample_size(side, metric, table) for side in (a, b)),
        "dialogues": table.dialogues,
        "seeds_a": len(a.seeds),
        "seeds_b": len(b.seeds),
        "signature": metric_signature(table.signature, metric, a.judge_signature(metric)),
        "detectable": difference.detectable(comparisons),
        "simulator": table.about.setup,
    }


def _cells(contrast: Contrast, comparisons: int, view: View) -> list[str]:
    a, b, metric, difference, adjusted = contrast
    ends = ", ".join(view.number(metric, end) for end in difference.interval or ())
    detectable = difference.detectable(comparisons)
    return [
        view.names.metric(metric),
        *(view.number(metric, value) for value in (a.mean(metric), b.mean(metric), difference.value)),
        f"[{ends}]" if ends else "-",
        *(p_text(p) for p in (difference.p, adjusted)),
        view.number(metric, detectable) if detectable and not contrast.significant else "-",
        difference.remark or _verdict(contrast),
    ]


def _sheet(table: Table, found: Sequence[Contrast], view: View) -> Sheet:
    sides = [
        f"{name}: {e.label} ({counted(len(e.seeds), 'seed')})" for name, e in zip("AB", table.entries, strict=True)
    ]
    header = ["metric", "A", "B", "A - B", "95% interval", "p", "p (Holm)", "detectable", "verdict"]
    rows = [_cells(each, contrasts.tested(found), view) for each in found]
    notes = [*_method(found, view), *_sizes(table, found, view)]
    return Sheet(f"{table.title}\n{'; '.join(sides)}", header, rows, notes=notes)


def _paper_sheet(table: Table, found: Sequence[Contrast], view: View) -> Sheet:
    """With display names, and without the uncorrected p-value and the verdict."""
    a, b = map(view.names.system, table.entries)
    if a == b:
        a, b = f"{a} (A)", f"{b} (B)"
    cells = [_cells(each, contrasts.tested(found), view) for each in found]
    remarks = [f"{each.metric.heading}: {each.difference.remark}." for each in found if each.difference.remark]
    return Sheet(
        f"{a} against {b}. {view.names.title(table)}; n = {table.n:,}.",
        ["Metric", a, b, "Difference", "95% interval", "p (Holm)", "Detectable"],
        [[*row[:5], *row[6:8]] for row in cells],
        notes=[*provenance.notes([table], view), f"Signature: {table.signature}"],
        legend=" ".join(
            [*_method(found, view), *remarks, *_sizes(table, found, view), *judge_notes.of_tables([table], view)]
        ),
    )


def _sizes(table: Table, found: Sequence[Contrast], view: View) -> Iterator[str]:
    return size_notes.of_tables([table], view.model_copy(update={"metrics": [each.metric for each in found]}))


def _method(found: Sequence[Contrast], view: View) -> list[str]:
    lines = [f"Test: {contrasts.method(found, view.test)}. {contrasts.COVERS[view.test]}"]
    if any(contrast.adjusted is not None and not contrast.significant for contrast in found):
        lines.append(f"Detectable: the smallest true difference that the test would find {POWER:.0%} of the time.")
    return lines


def _verdict(contrast: Contrast) -> str:
    if not contrast.significant:
        return "not significant"
    if contrast.metric.better is None:
        return "A is higher" if contrast.difference.value > 0 else "A is lower"
    return "A is better" if contrast.better else "A is worse"
