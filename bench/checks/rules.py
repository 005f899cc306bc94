"""Tolerances, floors and budgets. Each is written `[SYSTEM:]METRIC=VALUE`, and a tolerance may be a bare value.

A floor may name a slice, as in `em[lang=de]=0.5`.
"""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from ...core.plugins.registry import names_a_file
from ...datasets import InputError
from ...metrics import Metric
from ...metrics.registry import find_metric
from ..config.options import Options

DEFAULT_TOLERANCE = "1%"
EVERY = "*"
_ON_A_SLICE = re.compile(r"(?P<before>.*[^\s:])\[(?P<by>[^\[=]+)=(?P<value>.*)\]\s*(?P<after>=[^=\]]*)")


def _texts(given: object) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{key}={value}" for key, value in given.items()]
    return [str(text) for text in (given if isinstance(given, list | tuple) else [given])]


def _parsed(given: object) -> dict[str, str]:
    rules = {}
    for text in _texts(given):
        if _ON_A_SLICE.fullmatch(text):
            raise InputError(f"'{text}' names a slice, which only a floor can.")
        key, _, value = text.rpartition("=")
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
    slice_floor: dict[str, _Rules] = {}
    """The floors of each slice, by `field=value`."""
    budget: _Rules = {}
    must_pass: Annotated[list[str], BeforeValidator(_texts)] = []
    """`FIELD` or `FIELD=VALUE`: further marks of the dialogues that must always be right."""
    require_fresh: bool = False
    """Whether a run that reused earlier work fails."""

    @model_validator(mode="before")
    @classmethod
    def _with_slices_apart(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "floor" not in given:
            return given
        whole, sliced = [], {where: _texts(rules) for where, rules in given.get("slice_floor", {}).items()}
        for text in _texts(given["floor"]):
            if rule := _ON_A_SLICE.fullmatch(text):
                where = f"{rule['by'].strip()}={rule['value'].strip()}"
                sliced.setdefault(where, []).append(rule["before"] + rule["after"])
            else:
                whole.append(text)
        return {**given, "floor": whole, "slice_floor": sliced}

    @property
    def by_kind(self) -> list[tuple[str, dict[str, str]]]:
        """The rules that name metrics. Each slice's floors come by themselves."""
        floors = [("floor", rules) for rules in (self.floor, *self.slice_floor.values())]
        return [("tolerance", self.tolerance), *floors, ("budget", self.budget)]

    def model_post_init(self, context: Any) -> None:
        for kind, rules in self.by_kind:
            for key, value in rules.items():
                metric = key.rpartition(":")[2]
                if metric == EVERY and kind != "tolerance":
                    raise InputError(f"A {kind} needs a metric, as in {'p95=50' if kind == 'budget' else 'em=0.3'}.")
                if kind == "floor" and "%" in value:
                    raise InputError(f"Write the floor {key}={value} as a fraction, the way that scores are printed.")

    def metrics(self, known: Mapping[str, Metric]) -> dict[str, Metric]:
        """The metrics that the rules name, from `known` or else by name. Raises `InputError` for a wrong one."""
        by_name = {}
        for kind, rules in self.by_kind:
            for name in sorted({key.rpartition(":")[2] for key in rules} - {EVERY}):
                by_name[name] = known.get(name) or find_metric(name)
                if by_name[name].is_score == (kind == "budget"):
                    raise InputError(f"{name} takes a {'floor' if kind == 'budget' else 'budget'}, not a {kind}.")
        return by_name

    def merged_with(self, later: "Rules") -> "Rules":
        """These rules and the `later` ones, which win."""
        joined: dict[str, Any] = {
            kind: getattr(self, kind) | getattr(later, kind) for kind in ("tolerance", "floor", "budget")
        }
        slices = self.slice_floor | later.slice_floor
        joined["slice_floor"] = {where: self.slice_floor.get(where, {}) | rules for where, rules in slices.items()}
        joined["must_pass"] = list(dict.fromkeys([*self.must_pass, *later.must_pass]))
        return self.model_copy(update={**joined, "require_fresh": self.require_fresh or later.require_fresh})


def rule_keys(names: Iterable[str], metric: str) -> list[str]:
    """The keys that could hold a rule for a system's metric, the most particular first."""
    return [*(f"{name.lower()}:{target}" for target in (metric, EVERY) for name in names), metric, EVERY]


def lookup(rules: Mapping[str, str], names: Iterable[str], metric: str) -> str | None:
    """The most particular rule for a system's metric, if there is one."""
    return next((rules[key] for key in rule_keys(names, metric) if key in rules), None)
