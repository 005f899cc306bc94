"""`check`: are a folder's runs as good as those of a baseline file?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...datasets import InputError
from ...datasets.common.plurals import counted
from ..analysis.results import gather, stored_runs
from ..analysis.view import View
from ..config.defaults import DEFAULT_OUT
from ..store.folder import Run, RunFolder
from ..store.output import write
from ..store.record import Record
from ..store.reuse import reuse_lines, when
from ..tasks.registry import TASKS
from .baseline import BaselineFile, Expected, MetricRecord, Roster, find_metrics_of
from .findings import Metrics
from .line import check_line
from .overlap import roster
from .rules import EVERY, Rules, rule_keys
from .verdict import Finding, Verdict

Given = str | float | Sequence[str] | Mapping[str, str | float] | None
_HINTS = {
    "budget": " A budget needs its figure in the baseline: `bench profile`, then --update.",
    "tolerance": " To add a metric to it, use --update with --metrics.",
}
_CORRECTED = (
    "The baseline is from crsbench 0.1, which scored a model's reasoning as its answer, and matched values whose "
    "numbers or negation differ. If that explains a drop, write it again with --update."
)


class _Key(NamedTuple):
    """What a run and a line of the baseline are matched by. The first four must agree."""

    system: str
    dataset: str
    task: str
    setup: str | None
    label: str
    split: str
    limit: int | None
    preset: str | None
    llm: str | None


def check(
    baseline: str | Path,
    folder: str | Path = DEFAULT_OUT,
    *,
    update: bool = False,
    tolerance: Given = None,
    floor: Given = None,
    budget: Given = None,
    protocol: str | None = None,
    systems: str | Sequence[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    require_fresh: bool = False,
) -> Verdict:
    """Hold a folder's runs against a baseline file. A rule is `[SYSTEM:]METRIC=VALUE`, or a list or dict of such.

    Args:
        baseline: The JSON file.
        folder: Searched for runs.
        update: First write the baseline from the runs. It keeps its rules, and gains those given here.
        tolerance: The drop allowed, such as `2%` or `recall@10=0.005`. The default is 1%.
        floor: The worst score allowed, such as `em=0.3`, or on a slice `em[lang=de]=0.3`.
        budget: The most allowed of a cost, such as `p95=50`, or `p95=20%` over the baseline's.
        protocol: With `update`, keep only this protocol.
        systems: With `update`, keep only these systems.
        metrics: With `update`, keep these metrics in place of the usual ones: `recall@20`, or `file.py:Class`.
        require_fresh: Fail a run that reused an earlier run, a cached stage or a stored LLM reply.

    Returns:
        The verdict. A regression is no error: see its `passed` and `failures`.

    Raises:
        InputError: If the baseline is missing or damaged, or a rule is wrong or fits nothing in it.
    """
    rules = Rules.of({"tolerance": tolerance, "floor": floor, "budget": budget, "require_fresh": require_fresh})
    view, path = View.of({"protocol": protocol, "systems": systems, "metrics": metrics}), Path(baseline).expanduser()
    if not update and not path.exists():
        raise InputError(f"There is no baseline {path}. Write one with --update.")
    if not update and view.model_fields_set:
        raise InputError("--protocol, --systems and --metrics choose what a baseline holds, so they need --update.")
    stored = BaselineFile.read(path) if path.exists() else None
    rules = stored.rules.merged_with(rules) if stored else rules
    runs = _latest(stored_runs(folder) if update or RunFolder.under(Path(folder)) else [])
    expected, rosters = (stored.expected, stored.rosters) if stored and not update else _expectations(runs, view)
    held = find_metrics_of(expected, path)
    known = held | rules.metrics(held)
    _require_use(rules, expected, known)
    notes = _edited_plugins(expected, known)
    if update:
        write(path, BaselineFile(rules=rules, expected=expected, rosters=rosters).model_dump_json(indent=1) + "\n")
        notes.append(f"Wrote {path}, with {counted(len(expected), 'line')} of scores.")

    claimed = {_key(each) for each in expected}
    findings: list[Finding] = []
    checked: dict[Path, Record] = {}
    used, seen = set(), set()
    for each in expected:
        key = _key(each) if _key(each) in runs else _match(_key(each), [key for key in runs if key not in claimed])
        used.add(key)
        seeds = [run for run in runs[key] if run.record.seed in each.seeds] if key else []
        found, said = check_line(
            each, rosters.get(each.signature), seeds, rules, known, is_first=_key(each) not in seen
        )
        findings += found
        notes += said
        checked |= {run.folder.path: run.record for run in seeds}
        seen.add(_key(each))
    notes += [f"Not in the baseline: {key.label} · {key.dataset} · {key.task}." for key in runs if key not in used]
    failed = {finding.run for finding in findings if finding.outcome == "failed"}
    corrected = any(each.title in failed and TASKS[each.task].corrected_since_format_1 for each in expected)
    if stored and stored.format_version == 1 and corrected:
        notes.append(_CORRECTED)
    if checked:
        notes.append(f"The oldest of these runs was made on {when(min(each.started for each in checked.values()))}.")
    return Verdict(findings, list(dict.fromkeys(notes)), reuse_lines(checked.values(), lambda record: record.reused))


def _key(of: Record | Expected) -> _Key:
    llm = of.llm if isinstance(of, Expected) else of.backbones.get("llm")
    return _Key(of.system, of.dataset, of.task, of.setup, of.label, of.split, of.limit, of.preset, llm)


def _latest(runs: Sequence[Run]) -> dict[_Key, list[Run]]:
    """Where a folder holds runs from before and after a change of code, those that were last asked for."""
    latest = {_key(run.record): run.record.experiment for run in sorted(runs, key=lambda run: run.record.requested)}
    return {
        key: [run for run in runs if run.record.experiment == experiment and _key(run.record) == key]
        for key, experiment in sorted(latest.items(), key=repr)
    }


def _match(wanted: _Key, spare: Sequence[_Key]) -> _Key | None:
    """The same system on the same data, with other settings: the change that is being checked."""
    alike = [key for key in spare if key[:4] == wanted[:4]]
    return max(alike, key=lambda key: [a == b for a, b in zip(key, wanted, strict=True)], default=None)


def _expectations(runs: Mapping[_Key, Sequence[Run]], view: View) -> tuple[list[Expected], dict[str, Roster]]:
    results = gather((run for group in runs.values() for run in group), view.metrics)
    if results.failures:
        raise InputError(f"A baseline needs complete runs. {results.failures[0]}")
    tables = view.shown(view.select(results.tables))
    if not tables:
        raise InputError(f"None of the runs has {view.protocol or 'any'} scores.")
    for metric in view.metrics:
        if not any(table.having(metric) for table in tables):
            reasons = [why for table in tables for entry in table.entries if (why := entry.why_blank(metric))]
            raise InputError(f"No run has a value for {metric.name}{f', since {reasons[0]}' if reasons else ''}.")
    expected = [Expected.of(table, entry, view.columns(table)) for table in tables for entry in table.entries]
    return expected, {table.signature: roster(table) for table in tables}


def _require_use(rules: Rules, expected: Sequence[Expected], metrics: Metrics) -> None:
    """Refuse a rule that applies to nothing, since it would pass for ever."""
    for kind, given in rules.by_kind:
        usable = {EVERY}
        for each in expected:
            usable |= {key for name in _ruled(kind, each, metrics) for key in rule_keys(each.names, name)}
        if unused := sorted(given.keys() - usable):
            raise InputError(f"The {kind} for {unused[0]} fits nothing in the baseline.{_HINTS.get(kind, '')}")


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
    for each in expected:
        for name, then in each.metrics.items():
            now = MetricRecord.of(metrics[name]) if name in metrics else then
            if now.version == then.version and now.source != then.source:
                notes.append(
                    f"The code of {name} has changed since the baseline. If its scores have, raise its version."
                )
    return notes
