"""The protocols and metrics by name. Nothing heavy is imported, so that listing them is quick."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..datasets.errors import unknown
from ..datasets.model import Task

Protocol = Literal["standard", "paper", "novel"]

PROTOCOLS: dict[Task, dict[Protocol, str]] = {
    "recommend": {
        "standard": "the recommender's items, repeats included",
        "novel": "only items not yet mentioned",
        "paper": "the turns behind DCRS's table",
    },
    "respond": {"standard": "corpus BLEU, Distinct over n-grams", "paper": "as DCRS's scorer"},
    "extract": {"standard": "fuzzy matching for open keys only", "paper": "fuzzy matching for every key"},
}


class Metric(NamedTuple):
    heading: str
    task: Task | None
    """None for a figure from `bench profile`, which any task can have."""
    better: Literal["higher", "lower"] = "higher"
    quality: bool = True
    """Tested, ranked and checked. The others describe a run's habits or cost."""
    digits: int | None = None
    """Decimals to print, where the user's choice for scores would not suit."""


def _cost(heading: str, task: Task | None, digits: int | None) -> Metric:
    return Metric(heading, task, "lower", False, digits)


METRICS = {
    **{f"recall@{k}": Metric(f"R@{k}", "recommend") for k in (1, 10, 50)},
    **{f"{name}@{k}": Metric(f"{name.upper()}@{k}", "recommend") for name in ("ndcg", "mrr") for k in (10, 50)},
    **{name: Metric(name.upper(), "respond") for name in ("bleu-2", "bleu-3", "rouge-2", "rouge-l")},
    **{f"distinct-{n}": Metric(f"Dist-{n}", "respond") for n in (2, 3, 4)},
    "top-reply-share": _cost("top reply", "respond", None),
    "em": Metric("EM", "extract"),
    "f1": Metric("F1", "extract"),
    "fed": Metric("FED", "extract", "lower"),
    "latency": _cost("latency (s)", "extract", 3),
    "calls": _cost("calls", "extract", 1),
    "tokens-in": _cost("tokens in", "extract", 0),
    "tokens-out": _cost("tokens out", "extract", 0),
    "bad-replies": _cost("bad replies", "extract", 2),
    **{name: _cost(f"{name} (ms)", None, 2) for name in ("p50", "p95", "p99")},
    "throughput": Metric("requests/s", None, "higher", False, 2),
    "cold-start": _cost("cold start (s)", None, 2),
    "memory": _cost("memory (MB)", None, 0),
    "cost": _cost("cost per 1,000", None, 4),
}

HEADLINE: dict[Task, str] = {"recommend": "recall@10", "respond": "bleu-2", "extract": "em"}
"""What figures and warnings go by, unless the user chooses metrics."""


def of_task(task: Task) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.task == task]


def canonical(names: Iterable[str]) -> list[str]:
    """Names as people write them: `Recall@10`, or as a table heads it, `R@10`."""
    known = {metric.heading.lower(): name for name, metric in METRICS.items()} | {name: name for name in METRICS}
    chosen = []
    for name in names:
        if name.strip().lower() not in known:
            raise unknown("metric", name, METRICS)
        chosen.append(known[name.strip().lower()])
    return list(dict.fromkeys(chosen))


def is_fraction(metric: str) -> bool:
    """Distinct is none: under `paper` it can pass 1."""
    return METRICS[metric].quality and not metric.startswith(("distinct", "fed"))


def gain(metric: str, difference: float) -> float:
    """The difference, signed so that positive is better."""
    return difference if METRICS[metric].better == "higher" else -difference
