"""`--drop-unknown`: scores without the titles that the catalogue lacks, as He et al. (2023) also report them."""

from dataclasses import replace

from ....datasets.titles.resolver import UNKNOWN
from ....metrics import RankingCase
from ....metrics.ranking.accuracy import ranks_of
from ..base import Scored
from .files import EMPTY_PLACE


def without_unknown_titles(scored: Scored[RankingCase]) -> Scored[RankingCase]:
    """The items after such a title move up. The depth stays, so a list that has lost places misses in its last ones."""
    cases = []
    for case in scored.cases:
        ranking = [place for place in case.ranking if not _is_unknown_title(place)]
        cases.append(case._replace(ranking=ranking, ranks=ranks_of(case.targets, ranking)))
    before, after = (sum(len(case.ranking) for case in each) for each in (scored.cases, cases))
    remarks = list(scored.remarks)
    if after < before:
        remarks.append(f"Titles that were dropped for being outside the catalogue: {before - after:,} of {before:,}.")
    return replace(scored, cases=cases, options=f"{scored.options},unknown:dropped", remarks=remarks)


def _is_unknown_title(place: str) -> bool:
    """A repeated item and a rank that a file skips are none, and keep their places."""
    return place.startswith(UNKNOWN) and place.partition(") ")[2] != EMPTY_PLACE
