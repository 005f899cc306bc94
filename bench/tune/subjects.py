"""Turns a configuration into the subjects of searches. Every mistake that it can see is raised before any trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ...core.errors import InputError
from ...datasets import load
from ...metrics import Metric
from ...metrics.judged import Judged
from ...metrics.registry import find_metric
from ...systems.presets import flatten, preset_values
from ...systems.progress import Progress
from ...systems.registry import find_all
from ..config.labels import given_labels
from ..config.run_config import RunConfig
from ..config.tune_options import TUNED
from ..run.plan import Job, Loader, changes_for, plan, variant_with
from ..tasks.registry import TALK_TASKS, TASKS
from .space import Point, Space, dimension, named_values

_SHARED_WITH_THE_SIMULATOR = ("llm", "prompts")


@dataclass(frozen=True)
class Subject:
    """One system on one dataset and task, with its search space."""

    config: RunConfig
    """For these alone, with the winner's label and without the searched settings."""
    label: str
    job: Job
    """Its run with `start`."""
    space: Space
    start: Mapping[str, Any]
    """The first value that is given for each searched setting."""
    metric: Metric
    loader: Loader
    """It reads each dataset only once."""

    @property
    def title(self) -> str:
        return f"{self.job.name} · {self.job.dataset.name} · {self.job.task}"

    def changes(self, point: Point) -> dict[str, Any]:
        return {key: self.space[key].value(number) for key, number in point.items()}

    def shown(self, point: Point) -> dict[str, str]:
        return {key: dimension.shown(point[key]) for key, dimension in self.space.items()}

    @property
    def preset_point(self) -> Point | None:
        """The preset's own values, if they lie in the space."""
        variant = self.job.variant
        values = preset_values(self.job.system, variant.preset, variant.dataset, variant.changes)
        numbers = {key: dimension.number_of(values.get(key)) for key, dimension in self.space.items()}
        point = {key: number for key, number in numbers.items() if number is not None}
        return point if len(point) == len(numbers) else None


def subjects_of(config: RunConfig, progress: Progress) -> list[Subject]:
    """One for each system, dataset and task that reads a searched setting, and that has the metric."""
    _check_options(config)
    loader = cache(load)
    start = {key: named_values(key, given)[0] for key, given in config.tune.search.items()}
    jobs = plan(config.model_copy(update={"set": config.set | start, "seeds": 1}), loader)
    first_setups = {(job.name, job.dataset.name, job.task): job for job in reversed(jobs) if job.asked}
    systems = find_all(config.systems)
    sources = {name: source for source in config.systems for name in find_all([source])}
    if sources.keys() != systems.keys():
        raise InputError("Two of the systems have one class name, which their winners go by. Tune them one at a time.")
    labels = given_labels(config.label, systems)
    chosen_metric = _metric(config.tune.metric) if config.tune.metric else None

    subjects: list[Subject] = []
    left_out: dict[str, list[str]] = {}
    for job in reversed(first_setups.values()):
        label = labels.get(job.name, job.name + TUNED)
        own, given = _narrowed(config, job, sources[job.name], label)
        own_start = {key: named_values(key, values)[0] for key, values in given.items()}
        space, metric = _space(given, own_start, job, own), chosen_metric or TASKS[job.task].headline
        if obstacle := _obstacle(job, space, metric, config.tune.protocol):
            left_out.setdefault(job.name, []).append(obstacle)
            continue
        if not job.dataset.splits["valid"]:
            raise InputError(f"{job.dataset.name} has no validation dialogues, and a search uses no others. Add some.")
        subjects.append(Subject(own, label, job, space, own_start, metric, loader))
    for name, obstacles in left_out.items():
        reasons = " ".join(dict.fromkeys(obstacles))
        if not any(subject.job.name == name for subject in subjects):
            raise InputError(f"There is nothing to search for {name}. {reasons}")
        progress.note(f"Left out: {reasons}")
    return subjects


def _check_options(config: RunConfig) -> None:
    if not config.tune.search:
        raise InputError(
            "Name a setting to search, as in --search training.lr=log:1e-4..1e-2. See `bench list SYSTEM`."
        )
    if config.sweep or config.shard:
        raise InputError("A search takes no sweep and no shard. Give the values to --search, and use --jobs.")
    if both := config.set.keys() & config.tune.search.keys():
        raise InputError(f"'{min(both)}' is both set and searched. Keep one of the two.")


def _metric(name: str) -> Metric:
    metric = find_metric(name)
    if isinstance(metric, Judged) or not metric.is_score:
        raise InputError(f"{metric.name} cannot choose a winner. Give --metric a score that `bench run` computes.")
    return metric


def _narrowed(config: RunConfig, job: Job, source: str, label: str) -> tuple[RunConfig, dict[str, Sequence[Any]]]:
    """The configuration for the job's system, dataset and task, and what is searched, by the system's own keys."""
    own_keys = changes_for({key: key for key in [*config.set, *config.tune.search]}, job.name, job.system)
    given = {own: config.tune.search[key] for own, key in own_keys.items() if key in config.tune.search}
    fixed = {own: config.set[key] for own, key in own_keys.items() if key in config.set}
    if job.task in TALK_TASKS and TALK_TASKS[job.task].takes_llm(config):
        if shared := given.keys() & _SHARED_WITH_THE_SIMULATOR:
            raise InputError(f"A search of {min(shared)} would change the simulated customer too. Leave it out.")
        fixed = {f"{job.name.lower().replace('-', '_')}.{own}": value for own, value in fixed.items()}
        fixed |= {key: config.set[key] for key in _SHARED_WITH_THE_SIMULATOR if key in config.set}
    subject = {
        "systems": [source],
        "datasets": [job.variant.dataset],
        "tasks": [job.task],
        "label": [f"{source}={label}"],
    }
    return config.model_copy(update=subject | {"set": fixed, "llm": None, "tuned": None}), dict(given)


def _space(given: Mapping[str, Sequence[Any]], start: Mapping[str, Any], job: Job, config: RunConfig) -> Space:
    """Without the keys that the task reads at none of the values that are named, for that key or for another."""
    read_with: dict[str, Mapping[str, Any]] = {}
    for key, values in given.items():
        for value in named_values(key, values):
            changes = {**start, key: value}
            unread = variant_with(changes, job, config).unread
            read_with |= {each: changes for each in given if each not in unread and each not in read_with}

    def validated(key: str, value: object) -> object:
        settings = variant_with({**read_with[key], key: value}, job, config).settings
        return flatten(settings.model_dump())[key]

    return {key: dimension(key, given[key], partial(validated, key)) for key in sorted(read_with)}


def _obstacle(job: Job, space: Space, metric: Metric, protocol: str) -> str | None:
    if not space:
        return f"{job.name} reads none of the searched settings in {job.task}."
    if not metric.applies_to(job.task):
        return f"{job.task} has no {metric.name}."
    return None if protocol in TASKS[job.task].protocols else f"{job.task} has no protocol {protocol}."
