"""`check`: are a folder's runs as good as those of a baseline file?"""

from collections.abc import Iterator, Sequence

from ...core.plurals import counted
from ...datasets import InputError
from ..analysis.results import stored_runs
from ..config.arguments import CheckArguments, RuleOptions, Selection
from ..config.declaring import takes
from ..config.labels import without_addresses
from ..store.folder import RunFolder
from ..store.migrations.baselines import corrections_since
from ..store.output import write
from ..store.record import Record
from ..store.reuse import reuse_lines, when
from ..tasks.registry import TASKS
from .baseline import BaselineFile, Expected, MetricRecord, find_metrics_of
from .findings import ROUNDING, Metrics
from .line import check_line
from .matching import Key, Rows, judged_row, latest_rows
from .rules import EVERY, Rules, rule_keys
from .update import updated
from .verdict import Finding, Verdict

_MEASURE_COSTS = " Times and memory come from `bench profile`, and `cost` needs --price-in and --price-out."
_HINTS = {
    "budget": f"{_MEASURE_COSTS} Measure the figure, and then use --update.",
    "tolerance": " To add a metric to it, use --update with --metrics.",
}


@takes(CheckArguments)
def check(arguments: CheckArguments) -> Verdict:
    """Hold a folder's runs against a baseline file. A rule is `[SYSTEM:]METRIC=VALUE`, or a list or dict of such.

    `protocol`, `systems` and `metrics` choose what the baseline holds, so they need `update`.

    Returns:
        The verdict. A regression is no error: see its `passed` and `failures`.

    Raises:
        InputError: If the baseline is missing or damaged, or a rule is wrong or fits nothing in it.
    """
    rules, selection = Rules.of(arguments.given(RuleOptions)), Selection.of(arguments.given(Selection))
    path, folder, update = arguments.baseline, arguments.folder, arguments.update
    if not update and not path.exists():
        raise InputError(f"There is no baseline {path}. Write one with --update.")
    if not update and selection.model_fields_set:
        raise InputError("--protocol, --systems and --metrics choose what a baseline holds, so they need --update.")
    stored = BaselineFile.read(path) if path.exists() else None
    rules = stored.rules.merged_with(rules) if stored else rules
    rows = latest_rows(stored_runs(folder) if update or RunFolder.under(folder) else [])
    current = stored if stored and not update else updated(stored, rows, rules, selection)
    held = find_metrics_of(current.expected, path)
    known = held | rules.metrics(held)
    require_use(rules, current.expected, known)

    findings, notes, checked = _hold_against(current, rows, rules, known)
    notes = [*_edited_plugins(current.expected, known), *notes]
    failed = {finding.run for finding in findings if finding.outcome == "failed"}
    for line in current.expected:
        if line.title in failed:
            notes += corrections_since(line.task, line.signature.options, current.format_version)
    if checked:
        notes.append(f"The oldest of these runs was made on {when(min(record.started for record in checked))}.")
    if update and failed:
        notes.append(f"{path} was not written, since these runs break its rules.")
    elif update:
        notes += _drops_taken_in(stored.expected if stored else [], current.expected, known)
        write(path, current.model_dump_json(indent=1) + "\n")
        notes.append(f"Wrote {path}, with {counted(len(current.expected), 'line')} of scores.")
    return Verdict(findings, list(dict.fromkeys(notes)), reuse_lines(checked, lambda record: record.reused))


def _drops_taken_in(before: Sequence[Expected], after: Sequence[Expected], metrics: Metrics) -> Iterator[str]:
    """A sentence for each line whose scores an update makes worse."""
    earlier = {(Key.of(line).subject, line.protocol): line.scores for line in before}
    same_row = {(Key.of(line), line.protocol): line.scores for line in before}
    for new in after:
        old = same_row.get((Key.of(new), new.protocol)) or earlier.get((Key.of(new).subject, new.protocol), {})
        worse = [
            f"{name} {old[name].mean:.4f} to {score.mean:.4f}"
            for name, score in new.scores.items()
            if name in old and metrics[name].gain(old[name].mean - score.mean) > ROUNDING
        ]
        if worse:
            yield f"The new baseline is worse than the old one for {new.title}: {', '.join(worse)}."


def _hold_against(
    baseline: BaselineFile, rows: Rows, rules: Rules, metrics: Metrics
) -> tuple[list[Finding], list[str], list[Record]]:
    """The findings of every line, the notes, and the records of the runs that were judged."""
    lines = {Key.of(expected) for expected in baseline.expected}
    gated = {(key.dataset, key.task) for key in lines if key.system not in TASKS[key.task].baselines}
    judged = {line: judged_row(line, rows, lines, baseline.left_out) for line in lines}
    findings: list[Finding] = []
    notes, seen = [], set()
    for expected in baseline.expected:
        line = Key.of(expected)
        row = judged[line]
        if row and row != line:
            notes.append(f"{line.title} is held against the run that was made last: {_difference(row, line)}.")
        line_findings, line_notes = check_line(
            expected,
            baseline.rosters.get(str(expected.signature)),
            rows[row] if row else [],
            rules,
            metrics,
            baseline_format=baseline.format_version,
            is_first=line not in seen,
            is_bystander=line.system in TASKS[line.task].baselines and (line.dataset, line.task) in gated,
        )
        findings += line_findings
        notes += line_notes
        seen.add(line)
    notes += [f"Not checked: {key.title}." for key in rows if key not in judged and key not in judged.values()]
    return findings, notes, [run.record for key in rows if key in judged.values() for run in rows[key]]


def _difference(row: Key, line: Key) -> str:
    """The row's label, with whatever else sets it apart from the line."""
    shown = row._replace(llm=row.llm and without_addresses(row.llm))
    others = [name for name in ("limit", "preset", "llm", "every_turn") if getattr(row, name) != getattr(line, name)]
    return ", ".join([row.label, *(f"{name} {getattr(shown, name)}" for name in others)])


def require_use(rules: Rules, expected: Sequence[Expected], metrics: Metrics, *, is_baseline: bool = True) -> None:
    """Refuse a rule that applies to nothing, since it would pass for ever. A history's lines may be of earlier runs."""
    where, hints = ("the baseline", _HINTS) if is_baseline else ("these runs", {"budget": _MEASURE_COSTS})
    if rules.must_pass and not any(TASKS[line.task].right_when for line in expected):
        raise InputError(f"--must-pass fits nothing in {where}, since a response is never simply right or wrong.")
    for kind, given in rules.by_kind:
        usable = {EVERY}
        for line in expected:
            usable |= {key for name in _ruled(kind, line, metrics) for key in rule_keys(line.names, name)}
        if unused := sorted(given.keys() - usable):
            raise InputError(f"The {kind} for {unused[0]} fits nothing in {where}.{hints.get(kind, '')}")


def _ruled(kind: str, expected: Expected, metrics: Metrics) -> list[str]:
    """The metrics that a rule of this kind can name for a line. A floor needs no figure in the baseline."""
    if kind == "budget":
        return list(expected.costs)
    usual = [metric.name for metric in TASKS[expected.task].metrics]
    if kind == "tolerance":
        return [*usual, *expected.scores]
    return [*usual, *(name for name, metric in metrics.items() if metric.applies_to(expected.task))]


def _edited_plugins(expected: Sequence[Expected], metrics: Metrics) -> list[str]:
    """A note for each plug-in metric whose code has changed since the baseline, although its version has not."""
    notes = []
    for line in expected:
        for name, then in line.metrics.items():
            now = MetricRecord.of(metrics[name]) if name in metrics else then
            if now.version == then.version and now.source != then.source:
                notes.append(
                    f"The code of {name} has changed since the baseline. If its scores have, raise its version."
                )
    return notes
