"""`bench rate export` and `bench rate score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...config.arguments import SheetArguments
from .. import flags
from ..writing import deliver_result, format_of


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
