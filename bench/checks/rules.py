"""Tolerances, floors and budgets. Each is written `[SYSTEM:]METRIC=VALUE`, and a tolerance may be a bare value."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from ...datasets import InputError
from ...metrics.names import METRICS, canonical
from ..options import Options

DEFAULT_TOLERANCE = "1%"
EVERY = "*"


def _parsed(given: object) -> dict[str, str]:
    if isinstance(given, Mapping):
        given = [f"{key}={value}" for key, value in given.items()]
    rules = {}
    for text in given if isinstance(given, list | tuple) else [given]:
        key, _, value = str(text).rpartition("=")
        system, colon, metric = key.strip().rpartition(":")
        metric = EVERY if metric in ("", EVERY) else canonical([metric])[0]
        amount(value, 1.0)
        rules[system.strip().lower() + colon + metric] = value.strip()
    return rules


def amount(value: str, whole: float) -> float:
    """`0.01` as it stands, or `2%` of `whole`."""
    try:
        number = float(value.strip().removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"'{value}' is no amount. Write a number such as 0.01, or a share such as 2%.")
    return number * abs(whole) / 100 if "%" in value else number


_Rules = Annotated[dict[str, str], BeforeValidator(_parsed)]


class Rules(Options):
    tolerance: _Rules = {}
    floor: _Rules = {}
    """The worst score allowed: for `fed`, the highest."""
    budget: _Rules = {}
    require_fresh: bool = False
    """Whether a run that reused earlier work fails."""

    @property
    def by_metric(self) -> dict[str, dict[str, str]]:
        """The rules that name metrics, by kind."""
        return {"tolerance": self.tolerance, "floor": self.floor, "budget": self.budget}

    def model_post_init(self, context: Any) -> None:
        for kind, rules in self.by_metric.items():
            for key, value in rules.items():
                metric = key.rpartition(":")[2]
                if metric == EVERY and kind != "tolerance":
                    raise InputError(f"A {kind} needs a metric, as in {'p95=50' if kind == 'budget' else 'em=0.3'}.")
                if metric != EVERY and METRICS[metric].quality == (kind == "budget"):
                    raise InputError(f"{metric} takes a {'floor' if kind == 'budget' else 'budget'}, not a {kind}.")
                if kind == "floor" and "%" in value:
                    raise InputError(f"Write the floor {key}={value} as a fraction, the way that scores are printed.")

    def under(self, later: "Rules") -> "Rules":
        joined = {kind: rules | later.by_metric[kind] for kind, rules in self.by_metric.items()}
        return self.model_copy(update={**joined, "require_fresh": self.require_fresh or later.require_fresh})


def keys(names: Iterable[str], metric: str) -> list[str]:
    """Those that could hold a rule for a system's metric, the most particular first."""
    return [*(f"{name.lower()}:{each}" for each in (metric, EVERY) for name in names), metric, EVERY]


def lookup(rules: Mapping[str, str], names: Iterable[str], metric: str) -> str | None:
    return next((rules[key] for key in keys(names, metric) if key in rules), None)
