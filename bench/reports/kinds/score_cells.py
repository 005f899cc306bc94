"""The scores of one printed table as cells, with their ranks, errors and marks, and the legend that explains those."""

from collections.abc import Iterator, Sequence

from ....core.plurals import counted
from ....metrics import Metric
from ....metrics.stats.inference import ALPHA, seed_error
from ...analysis import contrasts
from ...analysis.results import SystemScores, Table
from ...analysis.view import View
from .. import notes
from ..model import BETTER, NO_VALUE, RANKS_LEGEND, WORSE, Cell, distinct


class ScoreCells:
    """Rows are ranked and tested within each of `tables`. All those tests are one family for Holm's correction."""

    def __init__(self, tables: Sequence[Table], view: View, errors: str) -> None:
        self._view, self._errors = view, errors
        self._ranks = {
            (table, metric): self._ranks_in(table, metric) for table in tables for metric in view.scores(table)
        }
        self._contrasts = contrasts.by_cell(tables, view)
        self._made: list[Cell] = []
        self._why_missing: list[str] = []

    def score(self, entry: SystemScores | None, table: Table, metric: Metric) -> Cell:
        if entry is None:
            return self.missing("the system was not run")
        if not entry.values(metric):
            return self.missing(entry.why_blank(metric) or "it was not measured")
        view, spread, mark = self._view, "", ""
        if self._errors == "ci":
            spread = view.interval(metric, entry.interval(metric))
        elif self._errors == "se" and (error := seed_error(entry.values(metric))) is not None:
            spread = f"±{view.number(metric, error)}"
        if (contrast := self._contrasts.get((entry, metric))) and contrast.significant:
            mark = BETTER if contrast.better else WORSE
        rank = self._ranks.get((table, metric), {}).get(entry, 0)
        self._made.append(Cell(view.number(metric, entry.mean(metric)), spread, rank, mark))
        return self._made[-1]

    def missing(self, reason: str) -> Cell:
        """A dash, whose reason the legend gives."""
        self._why_missing.append(reason)
        return Cell(NO_VALUE)

    def legend(self, *, short: bool) -> Iterator[str | None]:
        """For the cells that have been made."""
        if any(cell.rank for cell in self._made):
            yield RANKS_LEGEND
        if any(cell.spread for cell in self._made):
            yield "±: standard error over seeds." if self._errors == "se" else notes.INTERVAL
        elif self._view.errors == "se":
            yield "One seed gives no standard error over seeds."
        yield self.test(short=short)
        remarks = [contrast.difference.remark for contrast in self._contrasts.values()]
        for remark in distinct(remarks):
            yield f"Not tested: {counted(remarks.count(remark), 'comparison')} ({remark})."
        if self._why_missing:
            yield f"A dash stands where {', or where '.join(distinct(self._why_missing))}."

    def test(self, *, short: bool) -> str | None:
        """What the marks mean. The `short` form leaves out what the test covers."""
        view, tested = self._view, list(self._contrasts.values())
        if not contrasts.count_tested(tested):
            return f"Nothing is tested against {view.reference} here." if view.reference and not tested else None
        marks = f"{BETTER} better than the column's second best"
        if view.reference:
            marks = f"{BETTER} better, {WORSE} worse than {view.names.system(tested[0].versus)}"
        if short:
            return f"{marks} (p < {ALPHA}, {contrasts.SHORT_TESTS[view.test]}, Holm-corrected)."
        return f"{marks} at p < {ALPHA} ({contrasts.method(tested, view.test)}). {contrasts.COVERS[view.test]}"

    def _ranks_in(self, table: Table, metric: Metric) -> dict[SystemScores, int]:
        """By the digits shown, so that equal figures look equal. A column of equal figures has no ranks."""
        entries = table.having(metric)
        shown = {entry: metric.gain(float(self._view.number(metric, entry.mean(metric)))) for entry in entries}
        ranks = {figure: rank for rank, figure in enumerate(sorted({*shown.values()}, reverse=True), start=1)}
        return {entry: ranks[figure] for entry, figure in shown.items()} if len(ranks) > 1 else {}
