"""Resolves a system's settings: its defaults, then a preset, then the user's changes."""

from collections.abc import Mapping
from typing import Any, cast

from pydantic import BaseModel, ValidationError

from ..core.errors import InputError, invalid, require_number, unknown
from .base import Settings, System

PRESETS = ("small", "paper", "smoke")
REQUIRED = "(required)"


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` gives `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def defaults(system: type[System[Any]]) -> dict[str, Any]:
    """The default settings by dotted key. One that has no default is `REQUIRED`."""
    return _defaults(system.settings_type)


def _defaults(kind: type[BaseModel]) -> dict[str, Any]:
    required = {name: field.annotation for name, field in kind.model_fields.items() if field.is_required()}
    if not required:
        return flatten(kind().model_dump())
    nested = kind.model_construct().model_dump(warnings=False)
    for name, annotation in required.items():
        is_group = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        nested[name] = _defaults(cast(type[BaseModel], annotation)) if is_group else REQUIRED
    return flatten(nested)


def layered(
    system: type[System[Any]], preset: str, dataset: str, changes: Mapping[str, Any], *, apply: bool = True
) -> dict[str, Any]:
    """The values by dotted key, not yet validated. Without `apply`, `changes` only choose the preset's layers."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    flat = defaults(system)
    for layer in (*system.preset_layers(preset, dataset, changes), system.variant, changes if apply else {}):
        for key, value in flatten(layer).items():
            if key not in flat:
                raise unknown("setting", key, flat)
            flat[key] = None if str(value).lower() == "none" else value  # TOML and flags have no null
    return flat


def preset_values(
    system: type[System[Any]], preset: str, dataset: str = "", changes: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The settings by dotted key before the user's `changes`, which some may still need."""
    flat = layered(system, preset, dataset, changes or {}, apply=False)
    if any(value is REQUIRED for value in flat.values()):
        return flat
    return flatten(_validated(system, flat).model_dump())


def resolve(
    system: type[System[Any]], preset: str, dataset: str = "", changes: Mapping[str, Any] | None = None
) -> Settings:
    settings = _validated(system, layered(system, preset, dataset, changes or {}))
    validated = flatten(settings.model_dump())
    for key, value in flatten(changes or {}).items():
        require_number(f"Bad setting for {system.__name__}: {key}", value, validated.get(key))
    return settings


def _validated(system: type[System[Any]], flat: Mapping[str, Any]) -> Settings:
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        if value is REQUIRED:
            raise InputError(f"{system.__name__}'s setting '{key}' has no default. Add --set {key}=VALUE.")
        *parents, leaf = key.split(".")
        place = nested
        for parent in parents:
            place = place.setdefault(parent, {})
        place[leaf] = value
    try:
        return system.settings_type.model_validate(nested)
    except ValidationError as error:
        raise invalid(f"Bad setting for {system.__name__}", error) from error
