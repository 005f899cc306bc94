"""The errors of an extractor, key by key."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from ....datasets import Filter
from ....metrics import FilterCase
from ..base import Line

_CONFUSIONS = 3


def by_key(cases: Sequence[FilterCase]) -> dict[str, list[FilterCase]]:
    """For each key, the dialogues that have it in their label or their prediction, with only its pairs."""
    found: dict[str, list[FilterCase]] = {}
    for case in cases:
        for key in {pair.key for pair in (*case.wanted, *case.predicted)}:
            wanted, lacking = _of(key, case.wanted), _of(key, case.lacking)
            own = case._replace(predicted=_of(key, case.predicted), wanted=wanted, matches=len(wanted) - len(lacking))
            found.setdefault(key, []).append(own._replace(extra=_of(key, case.extra), lacking=lacking))
    return found


def errors(cases: Iterable[FilterCase], seeds: int) -> Line:
    """Of one key, as means over the seeds. A value is `wrong` where another stands in the place of the label's."""
    pairs = Counter(
        (wanted and wanted.value, given and given.value)
        for case in cases
        for wanted, given in zip_longest(case.lacking, case.extra)
    )
    wrong = Counter({pair: count for pair, count in pairs.items() if None not in pair})
    commonest = sorted(wrong, key=lambda pair: (-wrong[pair], pair))[:_CONFUSIONS]
    return {
        "missed": _mean(sum(count for (_, given), count in pairs.items() if given is None), seeds),
        "spurious": _mean(sum(count for (wanted, _), count in pairs.items() if wanted is None), seeds),
        "wrong": _mean(wrong.total(), seeds),
        "confusions": [f"{wanted} → {given} ({_mean(wrong[wanted, given], seeds)})" for wanted, given in commonest],
    }


def _of(key: str, filters: Iterable[Filter]) -> tuple[Filter, ...]:
    return tuple(pair for pair in filters if pair.key == key)


def _mean(total: int, seeds: int) -> float:
    return total // seeds if total % seeds == 0 else round(total / seeds, 1)
