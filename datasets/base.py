"""The base class of datasets' loaders."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from .model import Dataset, TaskName


class DatasetLoader(ABC):
    """Makes a dataset from anything: files in a format of your own, a database, or a generator.

    Name a subclass in `--datasets` as `file.py:Class`, or offer it as an entry point in `crsbench.datasets`.

    Attributes:
        tasks: The tasks that the dataset offers, in any mix of `recommend`, `respond` and `extract`.
    """

    tasks: ClassVar[tuple[TaskName, ...]]

    @abstractmethod
    def load(self, data_dir: Path | None) -> Dataset:
        """Read the data. It must give the same dataset each time, since every worker calls it.

        Args:
            data_dir: The folder from `--data-dir` or `BENCH_DATA`, or None.

        Returns:
            The dataset. A split that is left out is empty.

        Raises:
            InputError: If the data is missing or cannot be read.
        """
