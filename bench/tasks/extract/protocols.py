"""The protocols of `extract`: when a predicted value counts as the labelled one."""

from ....datasets.common.digest import digest
from ....datasets.common.plurals import counted
from ....datasets.filters import Filter, expand, squeezed
from ....metrics import FilterCase
from ....metrics.base import Unscorable
from ....metrics.filters import fuzzy
from ....metrics.filters.matching import count_matches
from ..base import Line, Protocol, Scored, StoredRun

PROTOCOLS: dict[Protocol, str] = {
    "standard": "fuzzy matching for open keys only",
    "paper": "fuzzy matching for every key",
}
OPTIONS = {"standard": f"fuzz:{fuzzy.RATIO},keys:open,numbers:exact", "paper": f"fuzz:{fuzzy.RATIO},keys:all"}
"""Each protocol's part of a signature."""


def apply_protocol(run: StoredRun, protocol: Protocol) -> Scored[FilterCase]:
    """Under `paper`, a remark counts the matches that `standard` would not make."""
    if not run.labels:
        raise Unscorable("there are no examples")
    pairs = list(zip(run.labels, run.lines, strict=True))
    cases = [_case(label, line, protocol) for label, line in pairs]
    remarks = []
    if protocol == "paper":
        strict = (_case(label, line, "standard") for label, line in pairs)
        if loose := sum(max(case.matches - other.matches, 0) for case, other in zip(cases, strict, strict=True)):
            remarks.append(f"The paper protocol matches {counted(loose, 'value')} that standard does not.")
    labels = [(label["id"], label["dialogue"], label["filters"], label["open_keys"]) for label in run.labels]
    return Scored(cases, len(cases), digest(labels), OPTIONS[protocol], remarks)


def _case(label: Line, line: Line, protocol: Protocol) -> FilterCase:
    def same(key: str, one: str, other: str) -> bool:
        if protocol == "paper":
            return fuzzy.similar(one, other)
        return squeezed(one) == squeezed(other) or (key in label["open_keys"] and fuzzy.same_meaning(one, other))

    def agree(guess: Filter, wanted: Filter) -> bool:
        ways = (wanted.value, *wanted.spellings)
        return guess.key == wanted.key and any(same(guess.key, guess.value, way) for way in ways)

    predicted = expand(line["filters"])
    wanted = tuple(Filter(key, value, tuple(spellings)) for key, value, spellings in label["filters"])
    matches = count_matches(predicted, wanted, agree)
    return FilterCase(label["id"], label["dialogue"], predicted, wanted, matches, usage=line.get("usage"))
