"""The commands that exchange files with other programs and with raters: `export`, `score` and `rate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...config.arguments import ExportArguments, ScoreArguments, SheetArguments
from .. import flags
from ..writing import deliver_result, finish_with, format_of


@flags.with_flags(SheetArguments)
def export_sheet(given: flags.Given) -> None:
    """Write a blind, shuffled sheet of sampled responses, and its key."""
    from ...exchange import rate

    rows, arguments = rate.export_sheet(**given), SheetArguments.of(given)
    flags.show(f"Wrote {rows} responses to {arguments.sheet}. Give each rater a copy, and keep {arguments.key}.")
    flags.show("Raters fill in fluency and informativeness with 1 (poor), 2 or 3 (good), and save as CSV UTF-8.")


def score_sheets(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="One for each rater.")],
    key: Annotated[Path, Option(metavar="FILE", help="Written with the sheet.")] = Path("key.json"),
    format: flags.AnyFormat = None,
    output: flags.Output = None,
) -> None:
    """Report fluency, informativeness and Fleiss' kappa from filled sheets."""
    from ...exchange import rate

    deliver_result(rate.read_ratings(key, sheets), format_of(format, output), output)


@flags.with_flags(ExportArguments)
def export(given: flags.Given) -> None:
    """Write a split's queries, without labels, and its catalogue."""
    from ...exchange.export import export as write_files
    from ...tasks.registry import TASKS

    flags.show("\n".join(map(str, write_files(**given))))
    arguments = ExportArguments.of(given)
    if arguments.every_turn or any(task.per_turn for name, task in TASKS.items() if name == arguments.task):
        flags.note("A later query of a dialogue holds an earlier one's answer: predict each from its own turns alone.")


@flags.with_flags(ScoreArguments)
def score(given: flags.Given) -> None:
    """Score a file of predictions, and store it as a run."""
    from ...exchange.score import store_and_score

    finish_with(store_and_score(ScoreArguments.of(given), with_paper=False))
