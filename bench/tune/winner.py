"""The configuration of a search's winner, and its file."""

import re
from pathlib import Path
from typing import Any

import tomli_w

from ...core.secrecy.hiding import without_secrets
from ...systems.presets import flatten
from ..config.run_config import RunConfig
from ..config.run_options import RunOptions
from ..run.plan import changes_for, variant_with
from ..store.output import write
from .search import Search
from .subjects import Subject
from .trials import Trial

_ALWAYS = {"systems", "datasets", "tasks", "label", "preset", "split", "seeds", "out", "tuned"}
_NEVER = {"fresh", "commit", "llm", "set", "sweep"}
"""`llm` is among the settings, which are written apart."""


def winner_config(search: Search, best: Trial) -> RunConfig:
    config = search.subject.config
    settings = config.set | search.subject.changes(best.point)
    return config.model_copy(update={"set": settings, "tuned": search.tuning(best)})


def config_path(subject: Subject) -> Path:
    """Beside the winner's runs."""
    name = re.sub(r"[^\w.-]+", "_", subject.label).strip("._")
    return subject.config.out / subject.job.dataset.name / subject.job.task / f"{name}.toml"


def write_config(config: RunConfig, subject: Subject, path: Path) -> list[str]:
    """Write the file that `bench run --config` takes, and return the options in it whose secrets are hidden."""
    given = config.model_fields_set & {*RunOptions.model_fields, "slurm"}
    options = config.model_dump(mode="json", include=_ALWAYS | (given - _NEVER), exclude_none=True)
    tuned = options.pop("tuned")
    hidden = [key for key, value in options.items() if without_secrets(value) != value]
    options = {key: without_secrets(value) for key, value in options.items()}

    settings = variant_with({}, subject.job, config).settings
    validated, safe = flatten(settings.model_dump(mode="json")), flatten(without_secrets(settings))
    changes: dict[str, Any] = {}
    for key, value in config.set.items():
        own = next(iter(changes_for({key: value}, subject.job.name, subject.job.system)), key)
        changes[key] = safe[own] if safe.get(own) != validated.get(own) else without_secrets(value, key)
        if changes[key] != value:
            hidden.append(key)
        elif value is None or (isinstance(validated.get(own), int | float) and own not in subject.job.variant.unread):
            changes[key] = "none" if value is None else validated[own]

    heading = "# The winner of `bench tune`. Give this file to `bench run --config`, in the same working folder.\n"
    if hidden:
        heading += f"# Secrets are hidden in {', '.join(hidden)}. Give those again on the command line.\n"
    write(path, heading + tomli_w.dumps({**options, "set": changes, "tuned": tuned}))
    return hidden
