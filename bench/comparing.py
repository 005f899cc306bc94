"""`compare`: the difference between two systems, or two folders of runs, on each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..datasets import InputError
from ..metrics.names import METRICS
from . import contrasts
from .contrasts import Contrast
from .defaults import DEFAULT_OUT
from .layout import columns
from .output import Output
from .plurals import counted
from .reports import provenance
from .results import Entry, Table, gather, stored_runs
from .scoring import unlike
from .store import RunFolder
from .view import View, one_named, require


def compare(
    a: str | Path,
    b: str | Path,
    *,
    folder: str | Path = DEFAULT_OUT,
    protocol: str | None = None,
    datasets: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    test: str | None = None,
    digits: int | None = None,
    all_versions: bool = False,
) -> Output:
    """A less B. Each is a folder of runs, or the name or label of a system with runs under `folder`."""
    view = View.of(View.among(locals()))
    (ours, our_failures), (theirs, their_failures) = (_side(side, Path(folder), view, all_versions) for side in (a, b))
    pairs, refused = _pairs(ours, theirs)
    if not pairs:
        raise InputError(f"Cannot compare {a} with {b}. {refused[0] if refused else 'They share no dataset and task.'}")
    rows, blocks, shown = [], [], view.shown(pairs)
    for table in pairs:
        first, second = table.entries
        wanted = [m for m in view.metrics or view.scores(table) if first.statistics(m) and second.statistics(m)]
        found = contrasts.family(((first, second, metric) for metric in wanted), view.test)
        rows += [_row(table, contrast) for contrast in found]
        if found and table in shown:
            blocks.append(_block(table, found, view))
    if not rows:
        raise InputError("None of these metrics can be tested for both. Leave out --metrics to compare the scores.")
    left_out = [f"Left out: {why}" for why in dict.fromkeys([*refused, *our_failures, *their_failures])]
    return Output(rows, "\n\n".join([*blocks, "\n".join([*provenance.notes(shown, view), *left_out])]).strip())


def _side(side: str | Path, folder: Path, view: View, all_versions: bool) -> tuple[list[Table], list[str]]:
    is_folder = isinstance(side, Path) or (Path(side).expanduser().is_dir() and bool(RunFolder.under(Path(side))))
    if not is_folder and not RunFolder.under(folder):
        raise InputError(f"There are no runs under {side}, and none under {folder} to find that name among. Use --dir.")
    results = gather(stored_runs(side if is_folder else folder), all_versions=all_versions)
    tables = view.select(results.tables)
    if is_folder:
        return tables, results.failures
    require(str(side), tables)
    chosen = [replace(table, entries=[entry]) for table in tables if (entry := one_named(str(side), table))]
    return chosen, [failure for failure in results.failures if failure.lower().startswith(f"{side} ".lower())]


def _pairs(ours: Sequence[Table], theirs: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """A table of two lines for each comparison, and a sentence for each that is refused."""
    others = {table.signature: table for table in theirs}
    pairs, refused = [], []
    for table in ours:
        if other := others.get(table.signature):
            matched = list(_matched(table, other))
            pairs += [replace(table, entries=list(pair)) for pair in matched]
            refused += [f"On {table.data} the folders hold several systems, and none of one name."] * (not matched)
        elif alike := [t for t in theirs if (t.about.task, t.protocol) == (table.about.task, table.protocol)]:
            nearest = max(alike, key=lambda t: t.about.dataset == table.about.dataset)
            refused.append(f"The signatures are unlike: {unlike(table.signature, nearest.signature)}.")
    return pairs, refused


def _matched(ours: Table, theirs: Table) -> Iterator[tuple[Entry, Entry]]:
    """The one system of each side, trivial baselines aside; else those of the same label."""
    first, second = ([e for e in table.entries if not e.trivial] or table.entries for table in (ours, theirs))
    if len(first) == len(second) == 1:
        yield first[0], second[0]
    else:
        yield from ((one, other) for one in first for other in second if one.label == other.label)


def _row(table: Table, contrast: Contrast) -> dict[str, Any]:
    a, b, metric, difference, adjusted = contrast
    low, high = difference.interval or (None, None)
    return {
        **{"a": a.label, "b": b.label, "dataset": table.about.dataset, "task": table.about.task},
        **{"protocol": table.protocol, "metric": metric, "mean_a": a.mean(metric), "mean_b": b.mean(metric)},
        **{"difference": difference.value, "low": low, "high": high, "p": difference.p, "p_holm": adjusted},
        **{"significant": contrast.significant, "test": difference.test, "remark": difference.remark or None},
        **{"n": table.n, "dialogues": table.dialogues, "seeds_a": len(a.seeds), "seeds_b": len(b.seeds)},
        "signature": table.signature,
    }


def _block(table: Table, found: Sequence[Contrast], view: View) -> str:
    def cells(contrast: Contrast) -> list[str]:
        a, b, metric, difference, adjusted = contrast
        ends = ", ".join(view.number(metric, end) for end in difference.interval or ())
        verdict = f"A is {'better' if contrast.better else 'worse'}" if contrast.significant else "not significant"
        return [
            METRICS[metric].heading,
            *(view.number(metric, value) for value in (a.mean(metric), b.mean(metric), difference.value)),
            f"[{ends}]" if ends else "-",
            *(p_text(p) for p in (difference.p, adjusted)),
            difference.remark or verdict,
        ]

    sides = [
        f"{name}: {e.label} ({counted(len(e.seeds), 'seed')})" for name, e in zip("AB", table.entries, strict=True)
    ]
    header = ["metric", "A", "B", "A - B", "95% interval", "p", "p (Holm)", "verdict"]
    method = f"Test: {contrasts.method(found, view.test)}. {contrasts.COVERS[view.test]}"
    return "\n".join([table.title, "; ".join(sides), columns(header, [cells(each) for each in found], text=1), method])


def p_text(p: float | None) -> str:
    return "-" if p is None else "<0.0001" if p < 1e-4 else f"{p:.4f}"
