"""Tolerances, floors and budgets. Each is written `[SYSTEM:]METRIC=VALUE`, and a tolerance may be a bare value."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator

from ...datasets import InputError
from ...datasets.plugins.registry import names_a_file
from ...metrics import Metric
from ...metrics.registry import find_metric
from ..config.options import Options

DEFAULT_TOLERANCE = "1%"
EVERY = "*"


def _parsed(given: object) -> dict[str, str]:
    if isinstance(given, Mapping):
        given = [f"{key}={value}" for key, value in given.items()]
    rules = {}
    texts = given if isinstance(given, list | tuple) else [given]
    for text in texts:
        key, _, value = str(text).rpartition("=")
        amount(value, 1.0)
        rules[_key(key.strip())] = value.strip()
    return rules


def _key(written: str) -> str:
    """`[system:]metric`, with the metric's usual name. One that is not known here may be a baseline's plug-in."""
    system, _, metric = written.rpartition(":")
    if system.lower().endswith(".py"):
        metric, system = find_metric(written).name, ""
    elif not names_a_file(metric):
        with suppress(InputError):
            metric = find_metric(metric).name
    metric = metric.strip().lower() or EVERY
    return f"{system.strip().lower()}:{metric}" if system else metric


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
                if kind == "floor" and "%" in value:
                    raise InputError(f"Write the floor {key}={value} as a fraction, the way that scores are printed.")

    def metrics(self, known: Mapping[str, Metric]) -> dict[str, Metric]:
        """The metrics that the rules name, from `known` or else by name. Raises `InputError` for a wrong one."""
        found = {}
        for kind, rules in self.by_metric.items():
            for name in sorted({key.rpartition(":")[2] for key in rules} - {EVERY}):
                found[name] = known.get(name) or find_metric(name)
                if found[name].is_score == (kind == "budget"):
                    raise InputError(f"{name} takes a {'floor' if kind == 'budget' else 'budget'}, not a {kind}.")
        return found

    def merged_with(self, later: "Rules") -> "Rules":
        """These rules and the `later` ones, which win."""
        joined = {kind: rules | later.by_metric[kind] for kind, rules in self.by_metric.items()}
        return self.model_copy(update={**joined, "require_fresh": self.require_fresh or later.require_fresh})


def rule_keys(names: Iterable[str], metric: str) -> list[str]:
    """The keys that could hold a rule for a system's metric, the most particular first."""
    return [*(f"{name.lower()}:{each}" for each in (metric, EVERY) for name in names), metric, EVERY]


def lookup(rules: Mapping[str, str], names: Iterable[str], metric: str) -> str | None:
    """The most particular rule for a system's metric, if there is one."""
    return next((rules[key] for key in rule_keys(names, metric) if key in rules), None)
