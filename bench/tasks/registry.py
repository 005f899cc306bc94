"""The tasks by name, in the order in which reports show them."""

from typing import Any

from ...datasets.model import TaskName
from .abilities import JudgedTask, TalkTask
from .base import Task
from .converse.task import Converse
from .extract.task import Extract
from .recommend.task import Recommend
from .respond.task import Respond

TASKS: dict[TaskName, Task[Any]] = {task.name: task for task in (Recommend(), Respond(), Extract(), Converse())}
JUDGED_TASKS = {name: task for name, task in TASKS.items() if isinstance(task, JudgedTask)}
TALK_TASKS = {name: task for name, task in TASKS.items() if isinstance(task, TalkTask)}
