"""The protocols of `extract`: when a predicted value counts as the labelled one."""

from ....datasets.common.digest import digest
from ....datasets.common.plurals import counted
from ....datasets.filters import Filter, FilterKey, expand, squeezed
from ....datasets.values import normal_filters, read_value
from ....metrics import FilterCase
from ....metrics.base import Unscorable
from ....metrics.filters import fuzzy
from ....metrics.filters.matching import unmatched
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
    typed = [run.labels[0]["typed_keys"]] if "typed_keys" in run.labels[0] else []
    return Scored(cases, len(cases), digest(labels, *typed), OPTIONS[protocol], remarks)


def _case(label: Line, line: Line, protocol: Protocol) -> FilterCase:
    """An exclusion matches only an exclusion. An `exact` or `number` key is never fuzzy, under either protocol."""
    typed = {name: FilterKey(name, **typing) for name, typing in label.get("typed_keys", {}).items()}

    def same(key: str, one: str, other: str) -> bool:
        guess, wanted = read_value(one, typed.get(key)), read_value(other, typed.get(key))
        if guess.excluded != wanted.excluded:
            return False
        if key in typed:
            return guess == wanted if typed[key].type == "number" else squeezed(guess.text) == squeezed(wanted.text)
        if protocol == "paper":
            return fuzzy.similar(guess.text, wanted.text)
        is_fuzzy = key in label["open_keys"] and guess != wanted
        return squeezed(guess.text) == squeezed(wanted.text) or (
            is_fuzzy and fuzzy.same_meaning(guess.text, wanted.text)
        )

    def agree(guess: Filter, wanted: Filter) -> bool:
        ways = (wanted.value, *wanted.spellings)
        return guess.key == wanted.key and any(same(guess.key, guess.value, way) for way in ways)

    predicted = normal_filters(expand(line["filters"]), typed)
    wanted = tuple(Filter(key, value, tuple(spellings)) for key, value, spellings in label["filters"])
    extra, lacking = unmatched(predicted, wanted, agree)
    matches, usage = len(wanted) - len(lacking), line.get("usage")
    return FilterCase(label["id"], label["dialogue"], predicted, wanted, matches, None, usage, extra, lacking)
