"""The flags that several commands share."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...core.errors import InputError
from ...core.writing import writing_to
from ...datasets.model import DECLARED_TASKS
from ..config.defaults import DEFAULT_OUT

Several = list[str] | None

Systems = Annotated[Several, Option(metavar="A,B", help="From `bench list systems`, or FILE.py:Class.")]
Datasets = Annotated[Several, Option(metavar="A,B", help="Names, folders or FILE.py:Class. Default: the demo.")]
Tasks = Annotated[Several, Option(metavar="A,B", help="Default: all that the systems do, but converse.")]
Seeds = Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N-1. Default: 1.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Runs at once on this machine. Default: 1.")]
Preset = Annotated[str | None, Option(metavar="small|paper|smoke", help="Default: small.")]
Set = Annotated[Several, Option(metavar="KEY=VALUE", help="Change a setting; see `bench list SYSTEM`.")]
Sweep = Annotated[Several, Option(metavar="KEY=V1,V2", help="Run each value; several make a grid.")]
Split = Annotated[str | None, Option(metavar="test|valid", help="Tune on valid. Default: test.")]
Limit = Annotated[int | None, Option(metavar="N", help="Score a fixed sample of N dialogues.")]
Out = Annotated[Path | None, Option(metavar="DIR", help=f"Where runs are stored. Default: {DEFAULT_OUT}.")]
DataDir = Annotated[
    Path | None, Option(metavar="DIR", help="Holds <dataset>/<file>. Default: BENCH_DATA, else downloads.")
]
Device = Annotated[str | None, Option(metavar="auto|cpu|mps|cuda[:N]", help="Default: auto.")]
Precision = Annotated[
    str | None, Option(metavar="auto|bf16|fp32|fp16|int8", help="Default: auto. fp16 and int8 are for local LLMs.")
]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Options from a file. Flags win.")]
LLM = Annotated[
    str | None, Option(metavar="BACKEND:MODEL[@URL]", help="hf:, openai:, bedrock: or FILE.py:Class. Default: local.")
]
Concurrency = Annotated[int | None, Option(metavar="N", help="Calls at once, or in a local batch. Default: 16.")]
Retries = Annotated[int | None, Option(metavar="N", help="For each remote call. Default: 5.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="For each remote call. Default: 120.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Stop, resumably, before more calls than this.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Stop, resumably, before more LLM tokens than this.")]
PriceIn = Annotated[float | None, Option(metavar="PRICE", help="Of a million tokens in.")]
PriceOut = Annotated[float | None, Option(metavar="PRICE", help="Of a million tokens out.")]

Folder = Annotated[Path, Argument(metavar="[DIR]", help="Searched for runs.")]
Protocol = Annotated[str | None, Option(metavar="standard|paper|novel", help="Default: standard and novel.")]
Only = Annotated[Several, Option(metavar="A,B", help="Only these, in this order.")]
Test = Annotated[str | None, Option(metavar="dialogues|seeds", help="The noise that tests cover. Default: dialogues.")]
AllVersions = Annotated[
    bool, Option("--all-versions", help="Keep the runs that newer code, prompts or data have replaced.")
]
Digits = Annotated[int | None, Option(metavar="N", help="Decimals. Default: 4.")]
Format = Annotated[str, Option(metavar="table|json", help="How to print the result.")]
DataFormat = Annotated[str, Option(metavar="table|json|csv", help="How to print the result.")]
AnyFormat = Annotated[
    str | None, Option(metavar="table|markdown|csv|json|latex|html", help="Default: by --output's ending, or table.")
]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write to a file.")]
Notes = Annotated[
    str | None, Option(metavar="full|short|none", help="What stands under a table. Default: full, but short in LaTeX.")
]

Metrics = Annotated[
    Several, Option(metavar="A,B", help="Such as recall@20, bleu-4 or FILE.py:Class; see `bench list metrics`.")
]
Dataset = Annotated[str, Option(metavar="NAME|FOLDER", help="From `bench list datasets`, a folder, or FILE.py:Class.")]
Task = Annotated[str, Option(metavar="|".join(DECLARED_TASKS))]


def joined(values: Several) -> str | None:
    """A list as one text with commas. It may have been given so, or by repeating its flag."""
    return ",".join(values or ()) or None


def settings(texts: Several) -> dict[str, str]:
    """The values of `--set` by key. Where a key comes twice, the last wins."""
    return dict(_assignments("set", texts))


def sweeps(texts: Several) -> dict[str, str]:
    """The values of `--sweep` by key. Where a key comes twice, its values are joined."""
    values: dict[str, str] = {}
    for key, value in _assignments("sweep", texts):
        values[key] = f"{values[key]},{value}" if key in values else value
    return values


def show(result: object) -> None:
    """Print a result, and flush it, so that a failure to write is reported with its place."""
    with writing_to("standard output"):
        print(result, flush=True)


def note(message: str) -> None:
    """Print to standard error."""
    print(message, file=sys.stderr)


def _assignments(flag: str, texts: Several) -> Iterator[tuple[str, str]]:
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--{flag} takes KEY=VALUE, not '{key}'.")
        yield key, value.strip()
