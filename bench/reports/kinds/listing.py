"""What `bench list` prints."""

from typing import Any

from ....core.errors import unknown
from ....core.plugins.registry import Registry, names_a_file
from ....datasets import registry as datasets
from ....metrics import Metric
from ....metrics import registry as metrics
from ....metrics.costs import PROFILE
from ....metrics.judged import PREFIX, judged
from ....systems import registry as systems
from ....systems.judge.rubric import built_in_rubrics
from ....systems.llm.backends import registry as backends
from ....systems.presets import PRESETS, preset_values
from ....systems.simulators import registry as simulators
from ...tasks.registry import TASKS
from ..model import DataRow, ReportTable, Section, columns
from ..output import Output


def listing(what: str | None) -> Output:
    """`what` is a kind, None for all kinds, or a system's name for its settings."""
    kinds = {
        "systems": _classes(systems.REGISTRY),
        "datasets": _classes(datasets.REGISTRY),
        "metrics": _metrics(),
        "simulators": [{"name": row["name"], "summary": row["summary"]} for row in _classes(simulators.REGISTRY)],
        "rubrics": [
            {"name": name, "unit": rubric.unit, "question": rubric.question}
            for name, rubric in built_in_rubrics().items()
        ],
        "backends": [{"name": row["name"], "summary": row["summary"]} for row in _classes(backends.REGISTRY)],
    }
    if what and what.lower() in kinds:
        kinds = {what.lower(): kinds[what.lower()]}
    elif what and (names_a_file(what) or what.lower() in [row["name"] for row in kinds["systems"]]):
        kinds = {"settings": _settings(what)}
    elif what is not None:
        raise unknown("list", what, [*kinds, *systems.SYSTEMS])
    return Output(
        [{**row, "kind": kind} for kind, rows in kinds.items() for row in rows],
        [_table(kind, rows) for kind, rows in kinds.items() if rows],
        omissions=[f"There are no {kind}." for kind, rows in kinds.items() if not rows],
    )


def _classes(registry: Registry[Any]) -> list[DataRow]:
    """An installed plug-in is not loaded, so its tasks are not known."""
    rows = [{"name": name, "tasks": kind.tasks, "summary": kind.summary} for name, kind in registry.built_in.items()]
    for name, point in registry.installed().items():
        rows.append({"name": name, "tasks": (), "summary": f"Installed: {point.value}"})
    return rows


def _metrics() -> list[DataRow]:
    """Each task's usual metrics, then those that must be asked for."""
    usual = {metric.name: metric for task in TASKS.values() for metric in task.metrics}
    rows = [_metric(name, metric, "shown") for name, metric in usual.items()]
    rows += [_metric(f"{name}@k", kind(), "on request") for name, kind in metrics.WITH_CUTOFF.items()]
    for name, metric in metrics.WITHOUT_CUTOFF.items():
        if name not in usual:
            rows.append(_metric(name, metric, "on request" if metric.task or metric in PROFILE else "if measured"))
    for name in built_in_rubrics():
        rows.append(_metric(PREFIX + name, judged(PREFIX + name), "if judged") | {"task": "any text, from bench judge"})
    for name, point in metrics.REGISTRY.installed().items():
        rows.append(
            {"name": name, "task": f"Installed: {point.value}", "better": "", "protocols": (), "tables": "on request"}
        )
    return rows


def _metric(name: str, metric: Metric, shown: str) -> DataRow:
    return {
        "name": name,
        "task": metric.task or ("any, from bench profile" if metric in PROFILE else "any"),
        "better": metric.better or "neither",
        "protocols": (*TASKS[metric.task].protocols,) if metric.task else (),
        "tables": shown,
    }


def _settings(name: str) -> list[DataRow]:
    system = systems.find(name)
    presets = {preset: preset_values(system, preset) for preset in PRESETS}
    return [{"name": key} | {preset: values[key] for preset, values in presets.items()} for key in presets["small"]]


def _table(kind: str, rows: list[DataRow]) -> ReportTable:
    cells = ([", ".join(value) if isinstance(value, tuple) else str(value) for value in row.values()] for row in rows)
    return ReportTable("", columns("text", kind, *list(rows[0])[1:]), [Section.of(cells)])
