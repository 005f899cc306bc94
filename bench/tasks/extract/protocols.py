"""The protocols of `extract`."""

from collections.abc import Callable, Mapping
from functools import cache
from urllib.parse import quote

from ....core.digest import digest
from ....core.plurals import counted
from ....datasets.filters import Filter, FilterKey, expand
from ....datasets.values import normal_filters
from ....metrics import FilterCase
from ....metrics.base import Unscorable
from ....metrics.filters import agreement, fuzzy
from ....metrics.filters.matching import unmatched
from ..base import Line, Protocol, Scored, StoredRun, is_unanswered
from .labels import on_origins, right_answer, stored_keys

Agree = Callable[[Filter, Filter], bool]

PROTOCOLS: dict[Protocol, str] = {
    "standard": "values match as their key's type allows",
    "paper": "fuzzy matching for every key",
}
_NO_ANSWER = "(no answer)"


def apply_protocol(run: StoredRun, protocol: Protocol) -> Scored[FilterCase]:
    """Under `paper`, a remark counts the matches that `standard` would not make."""
    if not run.labels:
        raise Unscorable("there are no examples")
    keys = stored_keys(run)
    agree = _agreement(keys, protocol)
    cases = [_case(label, line, keys, agree) for label, line in zip(run.labels, run.lines, strict=True)]
    remarks = []
    if protocol == "paper":
        strictly = _agreement(keys, "standard")
        lacking = (unmatched(case.predicted, case.wanted, strictly)[1] for case in cases)
        if loose := sum(max(len(more) - len(case.lacking), 0) for case, more in zip(cases, lacking, strict=True)):
            remarks.append(f"The paper protocol matches {counted(loose, 'value')} that standard does not.")
    options = _options(keys, protocol) + (",turns:every" if run.every_turn else "")
    return Scored(cases, len(cases), _fingerprint(run), options, remarks, label_origins=on_origins(run))


def _fingerprint(run: StoredRun) -> str:
    answers = map(right_answer, run.labels)
    labels = [(answer["id"], answer["dialogue"], answer["filters"], answer["open_keys"]) for answer in answers]
    typed = right_answer(run.labels[0]).get("typed_keys")
    return digest(labels, typed) if typed else digest(labels)


def _options(keys: Mapping[str, FilterKey], protocol: Protocol) -> str:
    """The protocol's part of a signature. It names the keys that are matched fuzzily."""
    if protocol == "paper":
        return f"fuzz:{fuzzy.RATIO},keys:all,units:converted"
    names = "+".join(sorted(quote(key.name) for key in keys.values() if key.type == "name"))
    return f"fuzz:{fuzzy.RATIO},keys:{names or 'none'},slip:{agreement.SHORTEST_WORD},units:converted"


def _agreement(keys: Mapping[str, FilterKey], protocol: Protocol) -> Agree:
    @cache
    def with_any_spelling(value: str, wanted: Filter) -> bool:
        key = keys.get(wanted.key) or FilterKey(wanted.key, type="choice")
        ways = (wanted.value, *wanted.spellings)
        return any(agreement.same_value(value, way, key, always_fuzzy=protocol == "paper") for way in ways)

    return lambda guess, wanted: guess.key == wanted.key and with_any_spelling(guess.value, wanted)


def _case(label: Line, line: Line, keys: Mapping[str, FilterKey], agree: Agree) -> FilterCase:
    predicted = normal_filters(expand(line["filters"]), keys)
    wanted = normal_filters((Filter(key, value, tuple(others)) for key, value, others in label["filters"]), keys)
    if is_unanswered(line):  # no filter at all would score better than wrong ones
        predicted = tuple(Filter(pair.key, _NO_ANSWER) for pair in wanted) or (Filter(_NO_ANSWER, _NO_ANSWER),)
        extra, lacking = predicted, wanted
    else:
        extra, lacking = unmatched(predicted, wanted, agree)
    matches, usage = len(wanted) - len(lacking), line.get("usage")
    return FilterCase(label["id"], label["dialogue"], predicted, wanted, matches, label["turn"], usage, extra, lacking)
