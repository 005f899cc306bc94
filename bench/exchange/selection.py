"""Which examples are exported or scored."""

from typing import Annotated, Literal

from pydantic import Field

from ...datasets import Dataset, InputError, load
from ...datasets.model import TaskName
from ..config.options import Lower, Options, UserPath
from ..run.plan import questions
from ..tasks.base import Question
from ..tasks.registry import TASKS


class Selection(Options):
    dataset: str
    task: Annotated[TaskName, Lower]
    split: Annotated[Literal["test", "valid"], Lower] = "test"
    limit: int | None = Field(default=None, ge=1)
    data_dir: UserPath | None = None

    def load(self) -> tuple[Dataset, list[Question]]:
        """The dataset, and the chosen examples of it."""
        if TASKS[self.task].builds_on:
            raise InputError(
                f"{self.task} needs a system that answers, and no file. For a service, use --systems http."
            )
        dataset = load(self.dataset, self.data_dir)
        if self.task not in dataset.tasks:
            raise InputError(f"{dataset.name} has only {' and '.join(dataset.tasks)}. Change --task.")
        return dataset, questions(dataset, self.task, self.split, self.limit)
