"""Which examples are exported or scored."""

from typing import Any

from ...core.errors import InputError, unknown
from ...datasets import Dataset, load
from ..config.arguments import TaskExamples
from ..run.plan import questions
from ..tasks.abilities import FileTask
from ..tasks.base import Question
from ..tasks.registry import TASKS


def task_of(examples: TaskExamples) -> FileTask[Any]:
    """Raises `InputError` for a task that is unknown, or whose predictions cannot come from a file."""
    task = next((task for name, task in TASKS.items() if name == examples.task), None)
    if task is None:
        raise unknown("task", examples.task, TASKS)
    if not isinstance(task, FileTask):
        raise InputError(f"{task.name} cannot be scored from a file. For a service, use --systems http.")
    if examples.every_turn and task.per_turn:
        raise InputError(f"Each example of {task.name} is a turn already. Leave out --every-turn.")
    return task


def load_examples(examples: TaskExamples) -> tuple[Dataset, list[Question]]:
    """The dataset, and those of its examples that the options choose."""
    task, dataset = task_of(examples), load(examples.dataset, examples.data_dir)
    if task.name not in dataset.tasks:
        raise InputError(f"{dataset.name} has only {' and '.join(dataset.tasks)}. Change --task.")
    return dataset, questions(dataset, task.name, examples.split, examples.limit, every_turn=examples.every_turn)
