"""`bench rate export` and `bench rate score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...config.defaults import DEFAULT_OUT
from .. import flags
from ..writing import deliver, format_of


def export_sheet(
    folder: flags.Folder = DEFAULT_OUT,
    sheet: Annotated[Path, Option(metavar="FILE", help="For the raters.")] = Path("sheet.csv"),
    key: Annotated[Path, Option(metavar="FILE", help="Not for the raters.")] = Path("key.json"),
    datasets: flags.Only = None,
    systems: flags.Only = None,
    dialogues: Annotated[int, Option(metavar="N", help="How many to sample.")] = 20,
    seed: Annotated[int, Option(metavar="N", help="For the sample and the order.")] = 0,
) -> None:
    """Write a blind, shuffled sheet of sampled responses, and its key."""
    from ...exchange import rate

    rows = rate.export_sheet(
        sheet,
        key,
        folder=folder,
        datasets=flags.joined(datasets),
        systems=flags.joined(systems),
        dialogues=dialogues,
        seed=seed,
    )
    flags.show(f"Wrote {rows} responses to {sheet}. Give each rater a copy, and keep {key}.")
    flags.show("Raters fill in fluency and informativeness with 1 (poor), 2 or 3 (good), and save as CSV UTF-8.")


def score_sheets(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="One for each rater.")],
    key: Annotated[Path, Option(metavar="FILE", help="Written with the sheet.")] = Path("key.json"),
    format: flags.AnyFormat = None,
    output: flags.Output = None,
) -> None:
    """Report fluency, informativeness and Fleiss' kappa from filled sheets."""
    from ...exchange import rate

    deliver(rate.read_ratings(key, sheets).render(format_of(format, output)), output)
