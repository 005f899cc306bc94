"""Which examples are exported or scored."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ...datasets import Dataset, InputError, load
from ...datasets.model import TaskName
from ..config.options import Lower, Options, UserPath
from ..run.plan import questions
from ..tasks.abilities import FileTask
from ..tasks.base import Question
from ..tasks.registry import TASKS


class Selection(Options):
    dataset: str
    task: Annotated[TaskName, Lower]
    split: Annotated[Literal["test", "valid"], Lower] = "test"
    limit: int | None = Field(default=None, ge=1)
    data_dir: UserPath | None = None

    @property
    def file_task(self) -> FileTask[Any]:
        task = TASKS[self.task]
        if not isinstance(task, FileTask):
            raise InputError(f"{self.task} cannot be scored from a file. For a service, use --systems http.")
        return task

    def load(self) -> tuple[Dataset, list[Question]]:
        """The dataset, and the chosen examples of it."""
        dataset = load(self.dataset, self.data_dir)
        if self.task not in dataset.tasks:
            raise InputError(f"{dataset.name} has only {' and '.join(dataset.tasks)}. Change --task.")
        return dataset, questions(dataset, self.task, self.split, self.limit)
