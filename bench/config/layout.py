"""How one table of a paper looks, and what else a study's config describes: its figures and its summary."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from .arguments import Annotations, OneProtocol, OneSplit, Statistics, Systems, UnknownTitles
from .options import Labels, Lower, LowerNames, Options, UserPath, table_of
from .own_latex import EXAMPLE, OwnLatex, is_marked, plain, text_or_latex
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
    return dict(_flat_names(value))


def _flat_names(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str | OwnLatex]]:
    for part, value in table.items():
        key = prefix + part
        if isinstance(value, Mapping) and not is_marked(value):
            yield from _flat_names(value, f"{key}.")
            continue
        name = text_or_latex(value, key)
        if isinstance(name, OwnLatex) and not name.text:
            raise ValueError(f"{key} needs a text for the other formats too, as in {EXAMPLE}.")
        yield key.strip().casefold(), name


def _caption(value: object) -> str | OwnLatex | None:
    return None if value is None else text_or_latex(value, "the caption")


LatexLabel = Annotated[str, AfterValidator(_latex_label)]
FileName = Annotated[str, AfterValidator(_file_name)]


class Captioned(Options):
    """What a table and a figure have in common. Text is plain unless it is marked as LaTeX."""

    caption: Annotated[str | OwnLatex | None, BeforeValidator(_caption)] = None
    label: LatexLabel | None = None
    names: Annotated[dict[str, str | OwnLatex], BeforeValidator(_names)] = {}
    """By a system's label or name, a dataset's name, or a metric's, in lower case."""

    @model_validator(mode="after")
    def _has_one_latex_for_each_text(self) -> Self:
        for name in self.names.values():
            if isinstance(name, OwnLatex) and self.latex_names[name.text] != name.latex:
                raise ValueError(f"two names in LaTeX have the text '{name.text}'. Give each its own.")
        return self

    @property
    def plain_caption(self) -> str:
        return plain(self.caption)

    @property
    def latex_caption(self) -> str | None:
        return self.caption.latex if isinstance(self.caption, OwnLatex) else None

    @property
    def plain_names(self) -> dict[str, str]:
        return {key: plain(name) for key, name in self.names.items()}

    @property
    def latex_names(self) -> dict[str, str]:
        """By their plain text."""
        return {name.text: name.latex for name in self.names.values() if isinstance(name, OwnLatex)}


class Group(Options):
    """Rows that stand together, under a heading if they have a name."""

    name: str = ""
    systems: Labels = Field(min_length=1)


class Layout(Captioned, Systems, OneSplit, OneProtocol, UnknownTitles, Statistics, Annotations):
    """It may also hold `bench report`'s options."""

    wide: bool | None = None
    """Whether it spans both columns of a page. By default its width decides."""
    cite: bool = False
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
        return implied | tables | self.given(OneSplit, OneProtocol, UnknownTitles, Statistics, Annotations)


class StudyTable(Layout):
    name: FileName
    kind: Annotated[Literal["scores", "datasets", "cases"], Lower] = "scores"
    cases: Labels = []

    def model_post_init(self, context: Any) -> None:
        self.label = self.label or f"tab:{self.name}"


class StudyFigure(Captioned):
    name: FileName
    chart: LowerNames = Field(default=["columns"], min_length=1)
    """Each is `columns`, or what follows the protocol in the name of a file of `--figures`, such as `by-turn`."""
    metrics: Labels = []
    """Each gets a panel."""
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
