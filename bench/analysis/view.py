"""What the user chooses to see of the results: which tables, rows and columns, and how they are tested."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from ...core.errors import InputError, require_known, unknown
from ...metrics import Metric
from ...metrics.costs import COST, ERROR_RATE, PROFILE, USAGE
from ...metrics.judged import Judged
from ...metrics.ranking.exposure import UnknownShare
from ...metrics.registry import WITH_CUTOFF, find_metrics
from ..config.arguments import Annotations, OneProtocol, OneSplit, Statistics, Systems, Tables, UnknownTitles
from ..config.layout import Layout
from ..config.options import as_list
from ..store.record import Record
from .names import DisplayNames, Names, built_in, display_name
from .results import SystemScores, Table


def _metrics(value: object) -> object:
    listed = as_list(value)
    names: list[Any] = list(listed) if isinstance(listed, Iterable) else [listed]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("give metrics by name, as in recall@10 or file.py:Class.")
    return find_metrics(names)


class View(Tables, OneSplit, Systems, OneProtocol, UnknownTitles, Statistics, Annotations):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    metrics: Annotated[list[Metric], BeforeValidator(_metrics)] = []
    layout: Layout | None = None
    names: Names = Names()

    @classmethod
    def with_layout(cls, given: Mapping[str, Any], layout: Layout | None) -> "View":
        """The options that are not None win over the layout's. Raises `InputError`."""
        if layout is None:
            return cls.of(given)
        stored = cls.of({**layout.view_options, "layout": layout}, "The layout")
        return stored.overridden(cls.of(given))

    def with_display_names(self, tables: Iterable[Table], renamed: Mapping[str, str] | None = None) -> "View":
        """With the names that a paper has, which are distinct among all the systems of `tables`."""
        return self.model_copy(
            update={"names": DisplayNames(tables, self.layout.plain_names if self.layout else renamed)}
        )

    def with_metrics(self, metrics: Iterable[Metric]) -> "View":
        return self.model_copy(update={"metrics": list(metrics)})

    def require_layout_names(self, tables: Sequence[Table]) -> None:
        """Raise `InputError` if the layout renames something that does not exist, since that is probably mistyped."""
        if not self.layout or not self.layout.names:
            return
        known = {*built_in("systems"), *built_in("datasets")}
        for table in tables:
            known |= {table.record.dataset, *(name for m in self.columns(table) for name in (m.name, m.heading))}
            known |= {name for entry in table.entries for name in (entry.label, entry.record.name)}
        if strays := sorted(self.layout.names.keys() - {name.casefold() for name in known}):
            raise InputError(f"The layout's names: {unknown('system, dataset or metric', strays[0], known)}")

    def has_table_of(self, record: Record) -> bool:
        """Whether the run's dataset and task are among the chosen."""
        return all(
            not wanted or name.lower() in wanted
            for name, wanted in ((record.dataset, self.datasets), (record.task, self.tasks))
        )

    def select(self, tables: Sequence[Table]) -> list[Table]:
        """The chosen tables, with the chosen rows in the order given. A name that matches nothing is an error."""
        for kind, wanted in (("dataset", self.datasets), ("task", self.tasks)):
            require_known(f"{kind} among these runs", wanted, {getattr(table.record, kind).lower() for table in tables})
            tables = [table for table in tables if not wanted or getattr(table.record, kind).lower() in wanted]
        if self.datasets:
            tables = sorted(tables, key=lambda table: self.datasets.index(table.record.dataset.lower()))
        tables = [
            table
            for table in tables
            if self.protocol in (None, table.protocol) and self.split in (None, table.record.split)
        ]
        if not tables:
            return []
        if self.systems:
            tables = self._with_chosen_rows(tables)
        for name in (self.reference, *((self.layout.differences, self.layout.gain) if self.layout else ())):
            if name:
                require(name, tables)
        for metric in self.metrics:
            if self.drop_unknown and isinstance(metric, UnknownShare):
                raise InputError(f"--drop-unknown takes out the titles that {metric.name} counts. Keep one of the two.")
            if not any(metric in self.columns(table) for table in tables):
                raise InputError(f"None of these runs has {metric.name}. {_remedy(metric)}.")
        return [table for table in tables if self.columns(table)]

    def columns(self, table: Table) -> list[Metric]:
        """The metrics that some row has, or must leave blank. A profile's figures are shown only when asked for."""
        wanted = self.metrics or usual_metrics(table)
        return [
            metric
            for metric in wanted
            if any(entry.values(metric) or entry.why_blank(metric) for entry in table.entries)
        ]

    def absent(self, tables: Sequence[Table]) -> list[str]:
        """A sentence for each metric that was asked for and that a chosen table lacks, though its task may have it."""
        chosen = self.with_metrics([]).select(tables) if self.metrics else []
        return [
            f"No run of {table.task.name} on {table.data} has {metric.name}."
            for table in chosen
            for metric in self.metrics
            if may_have(table, metric) and metric not in self.columns(table)
        ]

    def scores(self, table: Table) -> list[Metric]:
        """The columns that are ranked and tested."""
        return [metric for metric in self.columns(table) if metric.is_score]

    def headline(self, table: Table) -> Metric:
        """The metric that figures and warnings go by: the first score that was asked for, or else the task's."""
        chosen = self.scores(table) if self.metrics else []
        return chosen[0] if chosen else table.task.headline

    def diagnostic_metric(self, table: Table) -> Metric:
        """The metric by which single examples are compared: the first score that was asked for, or else the task's."""
        return self.headline(table) if self.metrics else table.task.diagnostic_metric

    def shown(self, tables: Sequence[Table]) -> list[Table]:
        """`paper` is for comparing with published figures, so it is printed only with them or when asked for."""
        usual = {(table.data, table.task.name) for table in tables if table.protocol != "paper"}
        return [t for t in tables if self.published or t.protocol != "paper" or (t.data, t.task.name) not in usual]

    def number(self, metric: Metric, value: float) -> str:
        """A value with the decimals that are asked for, or those that suit the metric."""
        asked = metric.digits is None or (not metric.is_cost and "digits" in self.model_fields_set)
        return f"{value:.{self.digits if asked else metric.digits}f}"

    def interval(self, metric: Metric, ends: tuple[float, float] | None) -> str:
        """`[low, high]`, or an empty text if there is no interval."""
        return f"[{self.number(metric, ends[0])}, {self.number(metric, ends[1])}]" if ends else ""

    def _with_chosen_rows(self, tables: Sequence[Table]) -> list[Table]:
        for name in self.systems:
            require(name, tables)
        chosen = []
        for table in tables:
            if entries := [entry for name in self.systems for entry in named(name, table.entries)]:
                chosen.append(replace(table, entries=list(dict.fromkeys(entries))))
        return chosen


def usual_metrics(table: Table) -> list[Metric]:
    """What a table shows unless other metrics are asked for. The cost is among them only if a run has prices."""
    further = table.task.further_metrics(lambda metric: any(any(entry.values(metric)) for entry in table.entries))
    priced = [COST] if any(entry.record.prices for entry in table.entries) else []
    return [*table.task.metrics, *further, *table.judged, *USAGE, ERROR_RATE, *priced]


def may_have(table: Table, metric: Metric) -> bool:
    """Whether the metric is for the table's task. A cost is for any."""
    return metric.is_cost or metric.applies_to(table.task.name)


def _remedy(metric: Metric) -> str:
    if metric is COST:
        return "A run with --price-in and --price-out has it"
    if metric in PROFILE:
        return "`bench profile` measures it"
    if isinstance(metric, Judged):
        return "`bench judge` gives it"
    if metric.name in WITH_CUTOFF:
        return f"It is for {metric.task}. For rankings, add a cut-off, as in {metric.name}@10"
    return f"It is for {metric.task}. Leave it out" if metric.task else "Leave it out"


def named(name: str, entries: Sequence[SystemScores]) -> list[SystemScores]:
    """The entry with this label or display name or, failing that, all of this system's."""
    wanted = name.strip().casefold()
    exact = [entry for entry in entries if entry.label.casefold() == wanted]
    exact = exact or [entry for entry in entries if display_name(entry).casefold() == wanted]
    return exact or [entry for entry in entries if is_run_of(name, entry.record)]


def is_run_of(name: str, record: Record) -> bool:
    return name.strip().casefold() in (record.system.casefold(), record.label.casefold())


def one_named(name: str, table: Table) -> SystemScores | None:
    """Raises `InputError` if the name fits several rows."""
    entries = named(name, table.entries)
    if len(entries) > 1:
        labels = ", ".join(f"'{entry.label}'" for entry in entries)
        raise InputError(f"'{name}' fits several rows of {table.data}: {labels}. Give one of these labels.")
    return entries[0] if entries else None


def require(name: str, tables: Sequence[Table]) -> None:
    entries = [entry for table in tables for entry in table.entries]
    if not named(name, entries):
        raise unknown("system among these runs", name, {entry.label for entry in entries})
