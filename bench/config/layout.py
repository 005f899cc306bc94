"""How one table of a paper looks, and what else a study's config describes: its figures and its summary."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...systems.presets import flatten
from .arguments import Annotations, OneProtocol, Statistics, Systems
from .options import Labels, Lower, LowerNames, Options, UserPath, table_of
from .toml_file import read_toml


def _latex_label(label: str) -> str:
    if not re.fullmatch(r"[\w:./-]{1,100}", label, re.ASCII):
        raise ValueError("a LaTeX label has letters, digits and the signs : . / - _ and no spaces, as in tab:main.")
    return label


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,59}", name):
        raise ValueError("it becomes a file's name, so use letters, digits and hyphens, as in table-1.")
    return name


def _names(value: object) -> object:
    """TOML reads a name with a dot in it as a table."""
    if not isinstance(value, Mapping):
        return value
    return {key.strip().casefold(): name for key, name in flatten(value).items()}


LatexLabel = Annotated[str, AfterValidator(_latex_label)]
FileName = Annotated[str, AfterValidator(_file_name)]
OwnNames = Annotated[dict[str, str], BeforeValidator(_names)]


class Group(Options):
    """Rows that stand together, under a heading if they have a name."""

    name: str = ""
    systems: Labels = Field(min_length=1)


class Layout(Systems, OneProtocol, Statistics, Annotations):
    """It may also hold `bench report`'s options."""

    caption: str | None = None
    label: LatexLabel | None = None
    wide: bool | None = None
    """Whether it spans both columns of a page. By default its width decides."""
    cite: bool = False
    names: OwnNames = {}
    """By a system's label or name, a dataset's name, or a metric's, in lower case."""
    groups: list[Annotated[Group, table_of(Group, "a group")]] = []
    columns: Labels = []
    differences: str | None = None
    """The system that a column of differences is from."""
    gain: str | None = None
    """The system whose gain over the best baseline gets a row."""
    datasets: Labels = []
    """They keep their case, since a table of statistics may name folders."""
    tasks: Labels = []

    @model_validator(mode="after")
    def _has_rows_once(self) -> "Layout":
        if self.groups and self.systems:
            raise ValueError("it has both systems and groups. Put all the rows in one of the two.")
        return self

    @property
    def view_options(self) -> dict[str, Any]:
        """The flags that it stands for. Differences are tested, unless it names another reference."""
        rows = self.systems or [name for group in self.groups for name in group.systems]
        implied = {"systems": rows, "metrics": self.columns, "reference": self.differences}
        tables = {"datasets": self.datasets, "tasks": self.tasks}
        return implied | tables | self.given(OneProtocol, Statistics, Annotations)


class StudyTable(Layout):
    name: FileName
    kind: Annotated[Literal["scores", "datasets", "cases"], Lower] = "scores"
    cases: Labels = []


class StudyFigure(Options):
    name: FileName
    chart: LowerNames = Field(default=["columns"], min_length=1)
    """Each is `columns`, or what follows the protocol in the name of a file of `--figures`, such as `by-turn`."""
    metrics: Labels = []
    """Each gets a panel."""
    caption: str = ""
    label: LatexLabel | None = None
    names: OwnNames = {}
    protocol: str = "standard"
    systems: Labels = []


class PredictionsFile(Options):
    """Predictions that were made elsewhere. The fields are `bench score`'s."""

    file: UserPath
    name: str
    depth: int | None = None


class StudySummary(Options):
    metrics: Labels = []
    """Kept besides each task's usual ones."""
    differences: list[tuple[str, str]] = []
    """Pairs of labels. The second system's scores are taken from the first's."""
    rubrics: Labels = []
    """What `bench judge` rates the responses or talks by."""
    predictions: list[Annotated[PredictionsFile, table_of(PredictionsFile, "predictions")]] = []


def read_layout(source: str | Path | Mapping[str, Any]) -> Layout:
    """From a TOML file, or a dict of the same keys. Raises `InputError`."""
    if isinstance(source, Mapping):
        return Layout.of(source, "The layout")
    return Layout.of(read_toml(Path(source).expanduser()), str(source))
