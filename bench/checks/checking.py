"""`check`: are a folder's runs as good as those of a baseline file?"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...datasets import InputError
from ...metrics.names import METRICS
from ..defaults import DEFAULT_OUT
from ..options import write
from ..plurals import counted
from ..record import Record
from ..results import gather, stored_runs
from ..reuse import reuse_lines, when
from ..scoring import unlike
from ..store import Run, RunFolder
from ..view import View
from . import judging
from .baseline import Baseline, Expected
from .rules import EVERY, Rules, keys
from .verdict import Finding, Verdict

Given = str | float | Sequence[str] | Mapping[str, str | float] | None
_Key = tuple[str, str, str, str, str, int | None, str | None, str | None]
_CORRECTED = (
    "The baseline is from crsbench 0.1, which scored a model's reasoning as its answer, and matched values whose "
    "numbers or negation differ. If that explains a drop, write it again with --update."
)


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
    """With `update`, first write the baseline from the runs, keeping its rules. Rules given here win."""
    rules, view, path = Rules.of(Rules.among(locals())), View.of(View.among(locals())), Path(baseline).expanduser()
    if not update and not path.exists():
        raise InputError(f"There is no baseline {path}. Write one with --update.")
    if not update and view.model_fields_set:
        raise InputError("--protocol, --systems and --metrics choose what a baseline holds, so they need --update.")
    stored = Baseline.read(path) if path.exists() else None
    rules = stored.rules.under(rules) if stored else rules
    runs = _latest(stored_runs(folder) if update or RunFolder.under(Path(folder)) else [])
    expected = stored.expected if stored and not update else _expectations(runs, view)
    _require_use(rules, expected)
    notes = []
    if update:
        write(path, Baseline(rules=rules, expected=expected).model_dump_json(indent=1) + "\n")
        notes.append(f"Wrote {path}, with {counted(len(expected), 'line')} of scores.")

    claimed = {_key(each) for each in expected}
    findings: list[Finding] = []
    judged: dict[Path, Record] = {}
    used, seen = set(), set()
    for each in expected:
        key = _match(_key(each), [key for key in runs if key not in claimed]) if _key(each) not in runs else _key(each)
        used.add(key)
        seeds = [run for run in runs[key] if run.record.seed in each.seeds] if key else []
        findings += _judge(each, seeds, rules, first_protocol=_key(each) not in seen)
        judged |= {run.folder.path: run.record for run in seeds}
        seen.add(_key(each))
    notes += [f"Not in the baseline: {key[3]} · {key[1]} · {key[2]}." for key in runs if key not in used]
    failed = {finding.run for finding in findings if finding.outcome == "failed"}
    if stored and stored.format_version == 1 and any(e.title in failed and e.task != "recommend" for e in expected):
        notes.append(_CORRECTED)
    if judged:
        notes.append(f"The oldest of these runs was made on {when(min(each.started for each in judged.values()))}.")
    return Verdict(findings, list(dict.fromkeys(notes)), reuse_lines(judged.values(), lambda record: record.reused))


def _key(of: Record | Expected) -> _Key:
    llm = of.llm if isinstance(of, Expected) else of.backbones.get("llm")
    return of.system, of.dataset, of.task, of.label, of.split, of.limit, of.preset, llm


def _latest(runs: Sequence[Run]) -> dict[_Key, list[Run]]:
    """Where a folder holds runs from before and after a change of code, those that were last asked for."""
    latest = {_key(run.record): run.record.experiment for run in sorted(runs, key=lambda run: run.record.requested)}
    return {
        key: [run for run in runs if run.record.experiment == experiment and _key(run.record) == key]
        for key, experiment in sorted(latest.items(), key=repr)
    }


def _match(wanted: _Key, spare: Sequence[_Key]) -> _Key | None:
    """The same system on the same data, with other settings: the change that is being checked."""
    alike = [key for key in spare if key[:3] == wanted[:3]]
    return max(alike, key=lambda key: [a == b for a, b in zip(key, wanted, strict=True)], default=None)


def _expectations(runs: Mapping[_Key, Sequence[Run]], view: View) -> list[Expected]:
    results = gather(run for group in runs.values() for run in group)
    if results.failures:
        raise InputError(f"A baseline needs complete runs. {results.failures[0]}")
    tables = view.shown(view.select(results.tables))
    if not tables:
        raise InputError(f"None of the runs has {view.protocol} scores.")
    return [Expected.of(table, entry, view.scores(table)) for table in tables for entry in table.entries]


def _require_use(rules: Rules, expected: Sequence[Expected]) -> None:
    """A rule that applies to nothing would pass for ever."""
    for kind, given in rules.by_metric.items():
        usable = {
            key
            for each in expected
            for metric in (each.costs if kind == "budget" else [m for m in METRICS if METRICS[m].task == each.task])
            for key in keys(each.names, metric)
        }
        for key in given.keys() - usable - {EVERY}:
            hint = " A budget needs its figure in the baseline: `bench profile`, then --update." * (kind == "budget")
            raise InputError(f"The {kind} for {key} fits nothing in the baseline.{hint}")


def _judge(expected: Expected, runs: Sequence[Run], rules: Rules, *, first_protocol: bool) -> Iterator[Finding]:
    results = gather(runs)
    missing = sorted({*expected.seeds} - {run.record.seed for run in runs})
    table = next((table for table in results.tables if table.protocol == expected.protocol), None)
    troubles = [f"the run is missing (seed {', '.join(map(str, missing))})"] * bool(missing) + results.failures
    troubles += [why for protocol, why in results.refusals if protocol == expected.protocol]
    if table and table.signature != expected.signature:
        troubles.append(f"the baseline and the run cannot be compared: {unlike(expected.signature, table.signature)}")
    if troubles or not table:
        yield Finding(expected.title, "run", "failed", "; ".join(troubles) or "its task lacks this protocol")
        return
    (entry,) = table.entries
    for metric, score in expected.scores.items():
        if not entry.statistics(metric) or len(score.estimate().influence) != table.dialogues:
            raise InputError(f"The baseline is damaged at {expected.title}, {metric}. Restore it, or use --update.")
    yield from judging.regressions(expected, entry, rules)
    yield from judging.floors(expected, entry, rules)
    if first_protocol:
        yield from judging.budgets(expected, entry, rules)
        yield from judging.freshness(expected, entry, rules)
