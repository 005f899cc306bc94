"""Makes a baseline from a folder's runs, with all that the earlier baseline was told."""

from collections.abc import Sequence

from ...datasets import InputError
from ...metrics import Metric
from ...metrics.costs import ANSWER_COVERAGE
from ...metrics.judged import Judged
from ..analysis.results import gather
from ..analysis.view import View
from ..config.arguments import Selection
from .baseline import BaselineFile, Expected
from .matching import Key, Rows, judged_row, last_command
from .overlap import roster
from .rules import Rules


def updated(stored: BaselineFile | None, rows: Rows, rules: Rules, given: Selection) -> BaselineFile:
    """Raises `InputError` if a run is not complete, or if the new baseline would lose something unasked."""
    selection = stored.selection.overridden(given) if stored else given
    view = View.of(selection.model_dump())
    if stored:
        rows = _without_replaced(rows, stored, given.systems)
    results = gather((run for seeds in rows.values() for run in seeds), view.metrics)
    if results.failures:
        raise InputError(f"A baseline needs complete runs. {results.failures[0]}")
    tables = view.shown(view.select(results.tables))
    if not tables:
        raise InputError(f"None of the runs has {view.protocol or 'any'} scores.")
    for metric in view.metrics:
        if not any(table.having(metric) for table in tables):
            reasons = [why for table in tables for entry in table.entries if (why := entry.why_blank(metric))]
            raise InputError(f"No run has a value for {metric.name}{f', since {reasons[0]}' if reasons else ''}.")
    expected = [
        Expected.of(table, entry, with_coverage(view.columns(table))) for table in tables for entry in table.entries
    ]
    if stored:
        _require_no_loss(stored.expected, expected, given)
    held = {Key.of(line) for line in expected}
    subjects = {key.subject for key in held}
    left_out = {key.label for key in rows if key not in held and key.subject in subjects}
    if stored and not given.systems:
        left_out |= {*stored.left_out}
    rosters = {table.signature: roster(table) for table in tables}
    return BaselineFile(rules=rules, selection=selection, left_out=sorted(left_out), expected=expected, rosters=rosters)


def with_coverage(metrics: Sequence[Metric]) -> list[Metric]:
    """A baseline always holds the coverage of its scores, so that answers which can no longer be read fail a check."""
    of_judges = [metric.coverage for metric in metrics if isinstance(metric, Judged)]
    return list(dict.fromkeys([*metrics, *of_judges, ANSWER_COVERAGE]))


def _without_replaced(rows: Rows, stored: BaselineFile, named: Sequence[str]) -> Rows:
    """Without the older versions of the baseline's systems, unless `--systems` names one by its label."""
    lines = {Key.of(line) for line in stored.expected}
    judged = {judged_row(line, rows, lines, stored.left_out) for line in lines}
    wanted = {name.casefold() for name in named}
    by_label = {key.subject for key in rows if key.label.casefold() in wanted - {key.system.casefold()}}
    newest: dict[tuple[str | None, ...], str] = {}
    for key in filter(None, judged):
        newest[key.subject] = max(newest.get(key.subject, ""), last_command(rows[key]))
    return {
        key: seeds
        for key, seeds in rows.items()
        if key in judged or key.subject in by_label or last_command(seeds) >= newest.get(key.subject, "")
        if key.label not in stored.left_out or named
    }


def _require_no_loss(before: Sequence[Expected], after: Sequence[Expected], given: Selection) -> None:
    """Refuse to drop a system or a score, unless the option that chooses those was given."""
    for old in before:
        successors = [new for new in after if Key.of(new).subject == Key.of(old).subject]
        if not successors:
            if given.systems:
                continue
            raise InputError(
                f"The baseline has {old.title}, and the folder has no such run. Run it, or name the systems to keep "
                "with --systems."
            )
        if old.every_turn and not any(new.every_turn for new in successors) and not given.systems:
            raise InputError(
                f"The baseline has {old.title}, and the run scores only the last turns. Run it with --every-turn or, "
                "to give up the other turns, name the systems with --systems."
            )
        lost = [name for name in old.scores if not any(name in new.scores for new in successors)]
        if lost and not (given.metrics or given.protocol):
            raise InputError(
                f"The baseline has {lost[0]} for {old.title}, and the run has no value for it. Measure it, or name the "
                "metrics to keep with --metrics."
            )
