"""Which examples are exported or scored."""

from typing import Annotated, Literal

from pydantic import Field

from ...datasets import Dataset, InputError, load
from ...datasets.model import TaskName
from ..config.options import Lower, Options, UserPath
from ..run.plan import questions
from ..tasks.base import Question


class Selection(Options):
    dataset: str
    task: Annotated[TaskName, Lower]
    split: Annotated[Literal["test", "valid"], Lower] = "test"
    limit: int | None = Field(default=None, ge=1)
    data_dir: UserPath | None = None

    def load(self) -> tuple[Dataset, list[Question]]:
        """The dataset, and the chosen examples of it."""
        dataset = load(self.dataset, self.data_dir)
        if self.task not in dataset.tasks:
            raise InputError(f"{dataset.name} has only {' and '.join(dataset.tasks)}. Change --task.")
        return dataset, questions(dataset, self.task, self.split, self.limit)
