"""Turns a configuration into runs. Every mistake that it can see is raised before anything is trained."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import SecretStr

from ...core.errors import require_known, unknown
from ...core.libraries import require_library
from ...core.secrecy.hiding import without_secrets
from ...datasets import Dataset, InputError, Query, TrainingData, load
from ...datasets.examples import sample_dialogues
from ...datasets.model import Split, TaskName
from ...datasets.registry import DATASETS
from ...systems import Settings, System
from ...systems.hardware import LLM_PRECISIONS
from ...systems.plugins import unused
from ...systems.presets import defaults, flatten, preset_values, resolve
from ...systems.registry import find, find_all
from ...systems.saved.seen import require_unseen
from ..config.labels import given_labels, label_of, printable, printable_changes
from ..config.run_config import RunConfig, no_systems
from ..config.tune_options import TrialOrder
from ..store.record import UNLABELLED, title
from ..tasks.abilities import DialogueTask
from ..tasks.base import Question, Setup, without_seekers_turns
from ..tasks.registry import TALK_TASKS, TASKS

MAX_SWEEP = 1000
_PLAIN = Setup()

Loader = Callable[[str, Path | None], Dataset]


class Variant(NamedTuple):
    """One system's settings for one task, and how they came about."""

    settings: Settings
    preset: str
    dataset: str
    changes: Mapping[str, Any]
    """The user's changes that the task reads, by the system's own keys."""
    unread: Collection[str]
    """The keys of the user's changes that the task does not read."""
    given_label: str | None
    shown: dict[str, str]
    """The settings that its label shows."""


@dataclass(frozen=True)
class Job:
    name: str
    label: str
    system: type[System[Any]]
    variant: Variant
    dataset: Dataset
    task: TaskName
    questions: Sequence[Question]
    seed: int
    asked: bool
    """False for a run that is only needed: a trivial baseline beside the others, or the run that a profile times."""
    recommender_only: bool = False
    """Whether `questions` lacks the seeker's turns."""
    setup: Setup = _PLAIN
    trial: TrialOrder | None = None

    @property
    def settings(self) -> Settings:
        return self.variant.settings

    @property
    def title(self) -> str:
        return title(self.label, self.dataset.name, self.task, self.seed, self.setup.name)

    def with_fresh_plugins(self, config: RunConfig) -> "Job":
        """The job with its plug-ins imported again, so that they have seen no query and match their files."""
        system, variant = unused(self.system), self.variant
        if system is not self.system:  # the settings are of a class from the earlier import
            variant = variant._replace(settings=resolve(system, variant.preset, variant.dataset, variant.changes))
        setup = next(each for each in _setups(self.task, config, self.dataset) if each.name == self.setup.name)
        return replace(self, system=system, variant=variant, setup=setup)

    def build(self) -> System[Any]:
        """A new instance of what the harness fits and asks."""
        return self.setup.build(self.system, self.settings, self.dataset)

    @property
    def training(self) -> TrainingData:
        """What the system may learn from."""
        return TASKS[self.task].training_data(self.dataset)

    @property
    def queries(self) -> list[Query]:
        return [question.query for question in self.questions]


def plan(config: RunConfig, loader: Loader = load) -> list[Job]:
    """For each dataset and task: the trivial baselines, then the systems asked for."""
    if not config.systems:
        raise no_systems()
    asked = find_all(config.systems)
    labels = given_labels(config.label, asked)
    for system in asked.values():
        preset_values(system, config.preset)
    sources = {name.lower() if name.lower() in DATASETS else name: None for name in config.datasets}
    # A built-in dataset is loaded last, since that may mean a download. Any other must be read to know its tasks.
    loaded = {name: loader(name, config.data_dir) for name in sources if name not in DATASETS}
    offered = {name: (loaded.get(name) or DATASETS[name]).tasks for name in sources}
    pairs = _datasets_and_tasks(config, asked, offered)
    systems = {name: find(name) for _, task in pairs for name in TASKS[task].baselines} | asked
    _check_keys(config, systems, any(TALK_TASKS[task].takes_llm(config) for _, task in pairs if task in TALK_TASKS))
    variants = {}
    for (name, system), (source, task) in product(systems.items(), pairs):
        tasks = _fitted_tasks(config, task, {*system.tasks} & {*offered.get(source, system.tasks)})
        variants[name, source, task] = _variants(config, name, system, source, tasks, labels.get(name))
    loaded |= {name: loader(name, config.data_dir) for name in dict(pairs) if name not in loaded}
    if len({data.name for data in loaded.values()}) < len(loaded):
        raise InputError("Two of the datasets have the same name, which tables go by. Rename one.")

    jobs = []
    for source, task in pairs:
        data = loaded[source]
        scored = questions(data, task, config.split, config.limit, every_turn=config.every_turn)
        for setup, (name, system) in product(_setups(task, config, data), systems.items()):
            if TASKS[task].needs not in system.tasks or (name not in asked and name not in TASKS[task].baselines):
                continue
            for plain_label, variant in variants[name, source, task].items():
                label = label_of(plain_label, setup.changes(system))
                try:
                    built = setup.build(system, variant.settings, data)
                    _check(built, config, data, task)
                except InputError as error:
                    raise InputError(f"{label} cannot run on {data.name}: {error}") from error
                own = without_seekers_turns(scored) if built.recommender_only else scored
                is_part = len(own) < len(scored)
                jobs += [
                    Job(name, label, system, variant, data, task, own, seed, name in asked, is_part, setup)
                    for seed in range(config.seeds if system.has_seeds else 1)
                ]
    return jobs


def plan_trials(config: RunConfig, loader: Loader = load) -> list[Job]:
    """One run for each of a search's trials. The configuration has one system, dataset, task and seed."""
    load_once, jobs = cache(loader), []
    for trial in config.for_workers:
        planned = plan(config.model_copy(update={"set": config.set | trial.changes}), load_once)
        jobs.append(replace(next(job for job in planned if job.asked), trial=trial))
    return jobs


def variant_with(changes: Mapping[str, Any], job: Job, config: RunConfig) -> Variant:
    """The job's variant, if the configuration had set these too. Raises `InputError` for a bad value."""
    changed = config.model_copy(update={"set": config.set | dict(changes)})
    tasks = _fitted_tasks(config, job.task, {*job.system.tasks} & {*job.dataset.tasks})
    (variant,) = _variants(changed, job.name, job.system, job.variant.dataset, tasks, None).values()
    return variant


def _fitted_tasks(config: RunConfig, task: TaskName, offered: Collection[str]) -> Sequence[TaskName]:
    return TALK_TASKS[task].fitted_tasks(config, offered) if task in TALK_TASKS else [task]


def _setups(task: TaskName, config: RunConfig, dataset: Dataset) -> list[Setup]:
    return TALK_TASKS[task].setups(config, dataset) if task in TALK_TASKS else [_PLAIN]


def _check(system: System[Any], config: RunConfig, data: Dataset, task: TaskName) -> None:
    if system.uses_hardware:
        require_library("torch", "it")
    precision = config.precision.lower()
    if precision in LLM_PRECISIONS and system.uses_hardware and not system.llms():
        raise InputError(f"--precision {precision} is only for local LLMs, and not for training. Run the two apart.")
    training = TASKS[task].training_data(data)
    system.check(training, task)
    require_unseen(system.seen_dialogues(training), data.splits[config.split], config.split)


def questions(
    data: Dataset, task: TaskName, split: Split, limit: int | None, *, every_turn: bool = False
) -> list[Question]:
    """The examples to score. Raises `InputError` if there are none."""
    if not data.splits[split]:
        raise InputError(f"{data.name} has no {split} split. Change --split.")
    scored_task = TASKS[task]
    make = scored_task.turn_questions if every_turn and isinstance(scored_task, DialogueTask) else scored_task.questions
    if not (examples := make(sample_dialogues(scored_task.scorable(data.splits[split]), limit), data)):
        remedy = "Raise --limit" if limit else "Change the task, or check that its turns list their items"
        if not TASKS[task].scorable(data.splits[split]):
            remedy = "None has a label. Give some labels with `bench label`, or `bench import --tool`"
        raise InputError(f"The chosen {split} dialogues of {data.name} have no {task} example. {remedy}.")
    fields = data.fields.get(split, {})
    for query, label in examples:
        if kept := {name: text for name, text in fields.get(query.dialogue, {}).items() if name in data.kept_fields}:
            label["fields"] = kept
    return examples


def _datasets_and_tasks(
    config: RunConfig, systems: Mapping[str, type[System[Any]]], datasets: Mapping[str, Sequence[str]]
) -> list[tuple[str, TaskName]]:
    """The (dataset, task) pairs that some system can do."""
    require_known("task", config.tasks, TASKS)
    tasks = [name for name in TASKS if (name in config.tasks if config.tasks else name not in TALK_TASKS)]
    pairs = [(name, task) for name in datasets for task in tasks if TASKS[task].needs in datasets[name]]
    if not datasets:
        demos = {task: system.demo for system in systems.values() for task in system.tasks if system.demo}
        pairs = [(demos.get(TASKS[task].needs) or TASKS[task].demo, task) for task in tasks]
    for name, system in systems.items():
        if not any(TASKS[task].needs in system.tasks for _, task in pairs):
            has = "".join(f" {dataset} has {' and '.join(some)}." for dataset, some in datasets.items())
            raise InputError(f"{name} does only {' and '.join(system.tasks)}.{has} Change --tasks or --datasets.")
    pairs = [pair for pair in pairs if any(TASKS[pair[1]].needs in system.tasks for system in systems.values())]
    for name in [*config.tasks, *datasets]:
        if not any(name in pair for pair in pairs):
            raise InputError(f"None of the systems can run on '{name}'. Leave it out, or add a system that can.")
    return pairs


def changes_for(changes: Mapping[str, Any], name: str, system: type[System[Any]]) -> dict[str, Any]:
    """The changes meant for one system: any key that it has, and those that start with its name, which win."""
    keys, prefix = defaults(system), name.lower().replace("-", "_") + "."
    general = {key: value for key, value in changes.items() if key in keys}
    return general | {key.removeprefix(prefix): value for key, value in changes.items() if key.startswith(prefix)}


def _check_keys(config: RunConfig, systems: Mapping[str, type[System[Any]]], task_takes_llm: bool) -> None:
    for key in [*config.set, *config.sweep]:
        if task_takes_llm and key in ("llm", "prompts") and key in config.set:
            continue
        if not any(changes_for({key: None}, name, system) for name, system in systems.items()):
            if key == "llm":
                raise InputError("None of the systems calls an LLM. Leave out --llm.")
            if key == "allow_code":
                raise InputError("None of the systems is a saved one. Leave out --allow-code.")
            raise unknown("setting", key, {key for system in systems.values() for key in defaults(system)})
    if (size := math.prod(map(len, config.sweep.values()))) > MAX_SWEEP:
        raise InputError(f"The sweep has {size} combinations, and the limit is {MAX_SWEEP}. Sweep fewer values.")


def idle_settings(config: RunConfig, jobs: Sequence[Job]) -> Iterator[str]:
    """A sentence for each key that is set or swept, and that none of the runs reads."""
    first_seeds = {(job.name, job.label, job.dataset.name, job.task): job for job in jobs}.values()
    for key in [*config.set, *config.sweep]:
        reached = [(job, own) for job in first_seeds for own in changes_for({key: None}, job.name, job.system)]
        if reached and all(own in job.variant.unread for job, own in reached):
            systems = " or ".join(dict.fromkeys(job.name for job, _ in reached))
            tasks = " or ".join(dict.fromkeys(job.task for job, _ in reached))
            yield f"The setting {key} has no effect: {systems} does not read it in {tasks}."


def _unread_keys(
    system: type[System[Any]], settings: Settings, tasks: Sequence[TaskName], keys: Collection[str]
) -> set[str]:
    """Those of the keys that none of the tasks reads."""
    groups = [tuple(f"{group}." for group in system.unread_settings(settings, task)) for task in tasks]
    return {key for key in keys if all(f"{key}.".startswith(each) for each in groups)}


def _variants(
    config: RunConfig, name: str, system: type[System[Any]], dataset: str, tasks: Sequence[TaskName], label: str | None
) -> dict[str, Variant]:
    """The system's distinct settings over the sweep, by label. The LLM is named beside the table, not in it.

    A `label` of the user's stands for the system with all that is set, so only what is swept is added to it.
    A setting that none of the `tasks` reads keeps the preset's value.
    """
    variants = {}
    for point in _grid(config.sweep):
        changes = changes_for(config.set | point, name, system)
        settings = resolve(system, config.preset, dataset, changes)
        if unread := _unread_keys(system, settings, tasks, changes):
            changes = {key: value for key, value in changes.items() if key not in unread}
            settings = resolve(system, config.preset, dataset, changes)
        preset = preset_values(system, config.preset, dataset, changes)
        swept = changes_for(point, name, system).keys() - unread
        values, hidden = flatten(settings.model_dump()).items(), flatten(without_secrets(settings))
        shown = {
            key: hidden[key] if isinstance(value, SecretStr) else value
            for key, value in values
            if key in swept or (not label and value != preset.get(key) and key not in UNLABELLED)
        }
        variant = Variant(settings, config.preset, dataset, changes, unread, label, printable_changes(shown))
        variants[printable(label_of(label or name, variant.shown))] = variant
    return variants


def _grid(sweep: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
