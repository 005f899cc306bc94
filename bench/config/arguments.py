"""The options of the commands that work on stored runs and on files. `bench --help` imports this module."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from .declaring import Declared, Flag, option
from .option_types import (
    CaselessNames,
    Choice,
    Location,
    Names,
    OptionalChoice,
    OptionalLocation,
    Rule,
    Source,
    Sources,
)
from .run_options import DEFAULT_OUT, EveryTurn, Examples, Limit, Models, Out, Quiet

Noise = Literal["dialogues", "seeds"]
Notes = Literal["full", "short", "none"]
_RULE = "[SYSTEM:]METRIC=VALUE"


class Folder(Declared):
    folder: Location = option("[DIR]", "Searched for runs, at any depth.", default=DEFAULT_OUT, kw_only=False)


class Tables(Declared):
    """Which tables of the stored runs are used."""

    datasets: CaselessNames = option("A,B", "Only these datasets, in this order.", default=[])
    tasks: CaselessNames = option("A,B", "Only these tasks.", default=[])


class Systems(Declared):
    systems: Names = option("A,B", "Only these systems, in this order, by name or label.", default=[])


class OneProtocol(Declared):
    protocol: OptionalChoice[Literal["standard", "paper", "novel"]] = option(
        "standard|paper|novel", "Only this protocol: `standard`, `paper` or `novel`.", default=None
    )


class OneSplit(Declared):
    split: OptionalChoice[Literal["test", "valid"]] = option(
        "test|valid", "The runs on this split. Default: `test`, unless there are only validation runs.", default=None
    )


class Scores(OneProtocol):
    metrics: Names = option(
        "A,B", "In place of the usual ones: `recall@20`, `FILE.py:Class` or any of `bench list metrics`.", default=[]
    )


class UnknownTitles(Declared):
    drop_unknown: bool = option(
        "", "Drop the titles that the catalogue lacks from each ranking, so that later items move up.", default=False
    )


class Statistics(Declared):
    """How scores are tested and printed."""

    test: Choice[Noise] = option(
        "dialogues|seeds", "The noise that the tests cover: that of `dialogues` or of `seeds`.", default="dialogues"
    )
    digits: int = option("N", "The decimals to print.", default=4, ge=0, le=12)


class Versions(Declared):
    all_versions: bool = option("", "Keep the runs that newer code, prompts or data have replaced.", default=False)


class Annotations(Declared):
    """What a table gives besides its scores."""

    reference: str | None = option(
        "SYSTEM", "Test every row against this one. Default: each column's best against its second.", default=None
    )
    errors: OptionalChoice[Literal["none", "se", "ci"]] = option(
        "none|se|ci", "`se`: standard errors over seeds. `ci`: 95% intervals over dialogues. Or `none`.", default=None
    )
    published: bool = option("", "Add the figures that papers give, as quoted.", default=False)
    notes: OptionalChoice[Notes] = option(
        "full|short|none", "The notes: `full`, `short` or `none`. Default: `full`, but `short` in LaTeX.", default=None
    )


class Listings(Declared):
    """What a report gives in place of its tables of scores."""

    per_example: bool = option("", "Give a row for each example, with its scores, as CSV or JSON.", default=False)
    by: str | None = option(
        "WHAT",
        "Give the scores by `popularity`, `mentioned`, `turn`, `turn-number`, filter `key`, or a field's values.",
        default=None,
    )
    unresolved: bool = option("", "List unknown, ambiguous or repeated names, and replies with no list.", default=False)
    cases: Names = option("ID,ID", "Show these examples or dialogues with each system's output.", default=[])
    appendix: bool = option("", "List each system's settings, search and compute.", default=False)


class ReportArguments(
    Folder, Tables, OneSplit, Systems, Scores, UnknownTitles, Statistics, Annotations, Versions, Listings
):
    layout: str | Path | Mapping[str, Any] | None = option(
        "FILE.toml",
        "One table's names, groups, columns, caption and label, in a file or a dict. Other options win over it.",
        default=None,
    )


class CompareArguments(Tables, OneSplit, Scores, UnknownTitles, Statistics, Versions):
    a: str | Path = option("A", "A system's name or label, or a folder of runs.", kw_only=False)
    b: str | Path = option("B", "The same.", kw_only=False)
    folder: Annotated[Location, Flag("--dir")] = option("DIR", "Where names are looked up.", default=DEFAULT_OUT)
    examples: bool = option("", "Also list the examples on which A is worse or better than B.", default=False)


class RuleOptions(Declared):
    """The rules that `check` holds runs to."""

    tolerance: Rule = option(
        "[METRIC=]0.01|2%", "The drop allowed, such as `2%` or `recall@10=0.005`. Default: 1%.", default=None
    )
    floor: Rule = option(
        _RULE, "The worst score allowed, such as `em=0.3`, or on a slice `em[lang=de]=0.3`.", default=None
    )
    budget: Rule = option(
        _RULE, "The most allowed of a cost, such as `p95=50`, or `p95=20%` over the baseline's.", default=None
    )
    must_pass: Rule = option(
        "FIELD[=VALUE]", "Dialogues that must be right, besides those with a true `must_pass` field.", default=None
    )
    require_fresh: bool = option("", "Fail a run that reused a run, a cached stage or an LLM reply.", default=False)


class Selection(Systems, Scores):
    """What a baseline holds of a folder's runs. An empty one means all, with the usual metrics."""


class CheckArguments(RuleOptions, Selection):
    baseline: Location = option("BASELINE", "A JSON file, fit to commit.", kw_only=False)
    folder: Location = option("[DIR]", "Searched for runs.", default=DEFAULT_OUT, kw_only=False)
    update: bool = option(
        "",
        "Write the baseline from the runs, if they keep to its rules. It keeps its rules and its choice of protocol, "
        "systems and metrics, and gains those given here.",
        default=False,
    )


class HistoryArguments(Folder, Tables, Scores, RuleOptions):
    systems: Names = option("A,B", "Only these systems. Default: the live ones, such as `http`.", default=[])
    baseline: OptionalLocation = option(
        "FILE", "Check each run against this baseline and its rules. Default: against the run before.", default=None
    )
    last: int = option("N", "How many of each system's latest runs are shown.", default=30, ge=1)


class Rubrics(Declared):
    rubrics: Sources = option("A,B", "Names from `bench list rubrics`, or TOML files.", default=[])


class JudgeArguments(Folder, Rubrics, Systems, Tables, Limit, Models, Quiet):
    versus: str | None = option("SYSTEM", "Compare each system with this one, in both orders.", default=None)


class AgreementArguments(Folder, Rubrics, Examples, Models, Quiet):
    sheets: Sources = option(
        "A,B", "Sheets of `bench rate` that raters have filled in. Default: CRSArena-Eval's ratings.", default=[]
    )
    key: OptionalLocation = option("FILE", "The key of those sheets. Default: `key.json`.", default=None)


class SheetArguments(Declared):
    sheet: Annotated[Location, Flag("--sheet")] = option(
        "FILE", "The CSV file for the raters.", default=Path("sheet.csv"), kw_only=False
    )
    key: Annotated[Location, Flag("--key")] = option(
        "FILE", "Says whose each response is. The raters must not see it.", default=Path("key.json"), kw_only=False
    )
    folder: Location = option("[DIR]", "Searched for runs.", default=DEFAULT_OUT, kw_only=False)
    datasets: CaselessNames = option("NAME", "The dataset, where the folder has responses on several.", default=[])
    systems: Names = option("A,B", "Only these. Default: all but the trivial baseline.", default=[])
    dialogues: int = option("N", "How many dialogues to sample.", default=20)
    seed: int = option("N", "For the sample and the order.", default=0)


class TaskExamples(Examples, EveryTurn):
    """The examples that `export` writes and that `score` expects predictions for."""

    dataset: Source = option("NAME|FOLDER", "A name from `bench list datasets`, a folder, or `FILE.py:Class`.")
    task: Choice[str] = option("TASK", "`recommend`, `respond` or `extract`.")


class ExportArguments(TaskExamples):
    output: Annotated[Location, Flag("--output")] = option(
        "DIR", "The folder for the files.", default=Path("export"), kw_only=False
    )
    qrels: bool = option("", "For `recommend`, write the labels too, as `qrels.txt` in TREC's layout.", default=False)
    protocol: Choice[str] = option("standard|paper|novel", "Whose targets the qrels hold.", default="standard")


class ScoreArguments(TaskExamples, UnknownTitles, Out):
    file: Location = option("FILE", "The predictions, with the ids that `export` gives.", kw_only=False)
    name: str = option("LABEL", "The system's name in tables. An earlier run of the same name and seed is replaced.")
    seed: int = option("N", "Give each run of one system its own.", default=0, ge=0)
    layout: OptionalChoice[str] = option(
        "LAYOUT",
        "`jsonl`, `json`, `csv`, `parquet`, `trec` or `text`. Default: by the content and the ending.",
        default=None,
    )
    depth: int | None = option(
        "N",
        "How many items the system was asked to rank. A longer list is cut, a shorter one misses in its empty places, "
        "and a deeper cut-off is left blank. Default: the most common length, up to 100.",
        default=None,
    )
