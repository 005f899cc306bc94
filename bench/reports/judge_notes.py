"""What must stand beside a judged score: that it is model-labelled, by what, and how that agrees with people."""

from collections.abc import Sequence

from ...core.plurals import counted
from ...metrics import Metric
from ..analysis.results import SystemScores, Table
from ..analysis.view import View
from ..store.judgements import Agreement


def judge_notes(entry: SystemScores, metric: Metric) -> list[str]:
    """One note if the row has the metric from a judge, and else none."""
    judgement = entry.judgement(metric)
    if judgement is None:
        return []
    kind = f"the share of wins against {judgement.versus}" if judgement.versus else f"from 1 to {judgement.levels}"
    sample = f", on {counted(judgement.limit, 'dialogue')}" if judgement.limit else ""
    agreements = "; ".join(map(_agreement, judgement.known_agreements()))
    measured = f"Its agreement with people (Spearman): {agreements}." if agreements else _NEVER
    return [f"{metric.heading} is model-labelled by {judgement.model}, {kind}{sample}. {measured}"]


_NEVER = "Its agreement with people was never measured."


def of_tables(tables: Sequence[Table], view: View) -> list[str]:
    """For each judged column."""
    columns = [(table, metric) for table in tables for metric in view.columns(table)]
    return list(
        dict.fromkeys(
            note for table, metric in columns for entry in table.entries for note in judge_notes(entry, metric)
        )
    )


def _agreement(agreement: Agreement) -> str:
    interval = f" [{agreement.interval[0]:.2f}, {agreement.interval[1]:.2f}]" if agreement.interval else ""
    length = "" if agreement.length is None else f", where length alone has {agreement.length:.2f}"
    return f"{agreement.spearman:.2f}{interval} on {counted(agreement.n, agreement.unit)} of {agreement.source}{length}"
