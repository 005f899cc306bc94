"""Finds metrics by the names that people write: `Recall@20`, `R@20`, `hit@20`, `bleu-4` or `file.py:Class`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..core.bounds import MAX_ROUNDS
from ..core.errors import InputError, blaming, unknown
from ..core.plugins.registry import Plugin, Registry, names_a_file
from ..datasets.model import TASK_NAMES
from .base import Metric
from .costs import ERROR_RATE, PROFILE, USAGE
from .filters.fit import Fit
from .filters.pairs import F1, EditDistance, ExactMatch, FilterPrecision, FilterRecall
from .judged import PREFIX, judged
from .ranking.accuracy import MAP, MRR, NDCG, Precision, Recall
from .ranking.diversity import IntraListDiversity
from .ranking.exposure import Coverage, Popularity, RepeatShare, UnknownShare
from .talks import LeakShare, Rounds, Success, SuccessAtK, SuccessByRound, SuccessWithoutLeak
from .text.bleu import Bleu
from .text.context_gain import ContextGain
from .text.distinct import Distinct, TopReplyShare
from .text.embeddings import BertScore, Similarity
from .text.length import Length
from .text.naming import NamesItem, NamesTarget
from .text.rouge import Rouge

MAX_CUTOFF = 1000

WITH_CUTOFF: dict[str, type[Metric]] = {
    kind.name: kind
    for kind in (
        Recall,
        NDCG,
        MRR,
        Fit,
        Precision,
        MAP,
        Coverage,
        Popularity,
        IntraListDiversity,
        RepeatShare,
        SuccessAtK,
    )
}
WITHOUT_CUTOFF: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        *(Bleu(n) for n in (1, 2, 3, 4)),
        *(Rouge(kind) for kind in ("2", "L")),
        *(Distinct(n) for n in (1, 2, 3, 4)),
        *(ContextGain(), Similarity(), BertScore()),
        *(UnknownShare(), TopReplyShare(), Length(), NamesItem(), NamesTarget()),
        *(ExactMatch(), F1(), EditDistance(), FilterPrecision(), FilterRecall()),
        *(Success(), Rounds(), LeakShare(), SuccessWithoutLeak()),
        *(SuccessByRound(round) for round in range(1, MAX_ROUNDS + 1)),
        *USAGE,
        ERROR_RATE,
        *PROFILE,
    )
}
REGISTRY: Registry[Metric] = Registry("metric", "crsbench.metrics", Metric, "crsbench.metrics.Metric", watched=False)

_ONLY_AT_K = {"hit": "recall", "hits": "recall", "hr": "recall", "r": "recall", "p": "precision"}
"""Other names of the recall and precision of items, and not of those of filters."""
_OTHER_NAMES = {
    **_ONLY_AT_K,
    **{metric.heading.lower(): name for name, metric in WITHOUT_CUTOFF.items()},
    "bert-score": "bertscore",
    "mean-popularity": "popularity",
    "ild": "diversity",
    "intra-list-diversity": "diversity",
    "repeats": "repeat-share",
    "response-length": "length",
}
_ROW_FIELDS = {
    *("id", "dialogue", "turn", "system", "seed", "dataset", "task", "split", "limit", "protocol"),
    *("label", "prediction", "weight", "target_ids", "target_ranks", "target_popularity"),
}
"""A per-example row has these beside its metrics."""
_NUMBERED = re.compile(r"(.+[@-])\d+")


class Origin(NamedTuple):
    """Where a plug-in metric is from."""

    target: str
    """What finds it again, as the user wrote it."""
    plugin: Plugin[Metric]


def find_metrics(names: Iterable[str]) -> list[Metric]:
    """The distinct metrics, in order. A bare number continues the name before it, as in `recall@1,10` or `bleu-2,3`."""
    by_name: dict[str, Metric] = {}
    previous = ""
    for name in (text.strip() for text in names):
        stem = _NUMBERED.fullmatch(previous)
        previous = stem[1] + name if stem and name.isdecimal() else name
        metric = find_metric(previous)
        first = by_name.setdefault(metric.name, metric)
        if _identity(first) != _identity(metric):
            raise InputError(f"Two metrics are called {metric.name}. Give one of the classes another `name`.")
    return list(by_name.values())


def find_metric(name: str) -> Metric:
    """The metric of this name. Raises `InputError` for an unknown one, or a plug-in that does not load."""
    family, k = split_cutoff(name)
    key = _OTHER_NAMES.get(family.lower(), family.lower())
    if k and key in WITH_CUTOFF:
        kind = WITH_CUTOFF[key]
        return _named(kind(k), kind.name, kind.heading, k)
    if not k and key in WITHOUT_CUTOFF and family.lower() not in _ONLY_AT_K:
        return WITHOUT_CUTOFF[key]
    if key in WITH_CUTOFF or key in WITHOUT_CUTOFF:
        raise _wrong_cutoff(family, needed=not k)
    if not names_a_file(family) and key not in REGISTRY.installed():
        if key.startswith(PREFIX) and not k:
            return judged(key)
        with_cutoff = [f"{known}@{k or 10}" for known in (*WITH_CUTOFF, "hit")]
        raise unknown("metric", name, [*with_cutoff, *WITHOUT_CUTOFF, *REGISTRY.installed()])
    return _plugin(family, k)


def split_cutoff(name: str) -> tuple[str, int]:
    """`recall@20` gives ("recall", 20), and a name with no cut-off gives 0."""
    family, at, cutoff = (part.strip() for part in name.strip().rpartition("@"))
    if not at or ".py" in cutoff.lower():
        return name.strip(), 0
    if not (cutoff.isdecimal() and len(cutoff) < 10 and 1 <= int(cutoff) <= MAX_CUTOFF):
        raise InputError(f"'{name[:200]}' needs a whole number from 1 to {MAX_CUTOFF} after its @, as in {family}@10.")
    return family, int(cutoff)


def origin(metric: Metric) -> Origin | None:
    """Where a plug-in metric is from, or None for a built-in one."""
    source: Origin | None = vars(metric).get("_origin")
    return source


@contextmanager
def running(metric: Metric) -> Iterator[None]:
    """Run a metric's code in this block. An error in a plug-in's becomes an `InputError` with its file and line."""
    source = origin(metric)
    if source is None:
        yield
        return
    with source.plugin.in_use(), blaming(f"The metric {metric.name}"):
        yield


def _plugin(target: str, k: int) -> Metric:
    plugin = REGISTRY.find(target)
    kind = plugin.cls
    _check_plugin(kind, target)
    if kind.has_cutoff != bool(k):
        raise _wrong_cutoff(target, needed=kind.has_cutoff)
    with plugin.in_use(), blaming(f"The metric {target}"):
        metric = kind(k) if k else kind()
    name = (metric.name or kind.__name__) if names_a_file(target) else target.lower()
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w.-]{0,59}", name):
        raise InputError(f"{target}: a metric's name is a word of up to 60 letters, digits and hyphens, with no @.")
    if name.lower() in {
        *(WITH_CUTOFF if k else WITHOUT_CUTOFF),
        *_OTHER_NAMES,
        *_ROW_FIELDS,
    } or name.lower().startswith(PREFIX):
        name = f"own-{name}"
    vars(metric)["_origin"] = Origin(f"{target}@{k}" if k else target, plugin)
    return _named(metric, name.lower(), name, k)


def _check_plugin(kind: type[Metric], target: str) -> None:
    if kind.task not in TASK_NAMES:
        raise InputError(f"""{target} needs a line such as task = "recommend", from {TASK_NAMES}.""")
    if kind.measure is Metric.measure:
        raise InputError(f"{target} lacks the method measure.")
    if kind.better not in ("higher", "lower", None):
        raise InputError(f"""{target}: better must be "higher", "lower" or None.""")
    if type(kind.version) is not int:
        raise InputError(f"{target}: version must be a whole number.")


def _named(metric: Metric, name: str, heading: str, k: int) -> Metric:
    cutoff = f"@{k}" if k else ""
    metric.name, metric.heading = name + cutoff, heading + cutoff
    return metric


def _wrong_cutoff(name: str, *, needed: bool) -> InputError:
    if needed:
        return InputError(f"The metric {name} needs a cut-off, as in {name}@10.")
    return InputError(f"The metric {name} takes no cut-off. Leave out the @.")


def _identity(metric: Metric) -> tuple[Any, ...]:
    source = origin(metric)
    return type(metric).__name__, source and source.plugin.source
