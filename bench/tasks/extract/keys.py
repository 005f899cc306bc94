"""The errors of an extractor, key by key."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from ....datasets import Filter
from ....metrics import FilterCase
from ....metrics.registry import find_metrics
from ..abilities import Parts
from ..base import Line

_CONFUSIONS = 3


class Keys(Parts[FilterCase]):
    name = "key"
    metrics = find_metrics(["precision", "recall", "f1"])

    def cut(self, cases: Sequence[FilterCase]) -> dict[str, list[FilterCase]]:
        """For each key, the dialogues that have it in their label or their prediction, with only its pairs."""
        by_key: dict[str, list[FilterCase]] = {}
        for case in cases:
            for key in {pair.key for pair in (*case.wanted, *case.predicted)}:
                wanted, lacking = _of(key, case.wanted), _of(key, case.lacking)
                part = case._replace(predicted=_of(key, case.predicted), wanted=wanted, extra=_of(key, case.extra))
                by_key.setdefault(key, []).append(part._replace(matches=len(wanted) - len(lacking), lacking=lacking))
        return by_key

    def size(self, cases: Sequence[FilterCase]) -> int:
        return sum(len(case.wanted) for case in cases)

    def errors(self, cases: Iterable[FilterCase], seeds: int) -> Line:
        """A value is `wrong` where another stands in the place of the label's."""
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
