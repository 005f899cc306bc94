"""`report`: the scores of the runs under a folder."""

from ...datasets import InputError
from ..analysis.results import gather, stored_runs
from ..analysis.view import View
from ..config.arguments import Annotations, Listings, ReportArguments, Scores, Statistics, Systems, Tables
from ..config.declaring import takes
from ..config.layout import read_layout
from .report import Report


@takes(ReportArguments)
def report(arguments: ReportArguments) -> Report:
    """Score every finished run under a folder. A list may be one text with commas.

    Returns:
        The scores, to print, render or turn into a data frame.

    Raises:
        InputError: If there are no such runs, a name is unknown, a run is damaged, or a plug-in metric fails.
    """
    layout = None if arguments.layout is None else read_layout(arguments.layout)
    view = View.with_layout(arguments.given(Tables, Systems, Scores, Statistics, Annotations), layout)
    lists = {"--unresolved": arguments.unresolved, "--cases": arguments.cases, "--appendix": arguments.appendix}
    slices = {"--by or --per-example": arguments.by or arguments.per_example}
    asked = [flag for flag, given in (lists | slices).items() if given]
    if len(asked) > 1:
        raise InputError(f"{asked[0]} lists no scores, and does not go with {asked[1]}. Keep one.")
    if arguments.metrics and any(lists.values()):
        raise InputError(f"{asked[0]} lists no scores, and does not go with --metrics. Keep one.")
    results = gather(stored_runs(arguments.folder), view.metrics, all_versions=arguments.all_versions)
    result = Report(results, view, **arguments.given(Listings))
    if not result:
        reasons = " ".join(result.omissions) or "Their tasks do not have it."
        raise InputError(f"No run under {arguments.folder} has {view.protocol or 'any'} scores. {reasons}")
    return result
