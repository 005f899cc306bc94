"""The flags that several commands share."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...datasets.errors import InputError
from ...datasets.writing import writing_to
from ..defaults import DEFAULT_OUT

Several = list[str] | None

Systems = Annotated[Several, Option(metavar="A,B", help="From `bench list systems`, or FILE.py:Class.")]
Datasets = Annotated[Several, Option(metavar="A,B", help="Names or folders. Default: the synthetic demo.")]
Tasks = Annotated[Several, Option(metavar="A,B", help="Default: all that the systems do.")]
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
Precision = Annotated[str | None, Option(metavar="auto|bf16|fp32|fp16", help="Default: auto. fp16 is for local LLMs.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Options from a file. Flags win.")]
LLM = Annotated[
    str | None, Option(metavar="BACKEND:MODEL[@URL]", help="hf:, openai: or bedrock:. Default: a local one.")
]
Concurrency = Annotated[int | None, Option(metavar="N", help="LLM calls at once, or in a local batch. Default: 16.")]
Retries = Annotated[int | None, Option(metavar="N", help="For each LLM call. Default: 5.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="For each LLM call. Default: 120.")]
MaxCalls = Annotated[int | None, Option(metavar="N", help="Stop, resumably, before more LLM calls than this.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Stop, resumably, before more LLM tokens than this.")]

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

_LISTS = ("systems", "datasets", "tasks", "metrics")
_ASSIGNMENTS = ("set", "sweep")


def given(flags: Mapping[str, Any], *besides: str) -> dict[str, Any]:
    """A command's `locals()` as a function's arguments. A list may be one flag with commas, or several flags."""
    options = {name: value for name, value in flags.items() if name not in besides and value is not False}
    options |= {name: ",".join(options[name] or ()) or None for name in _LISTS if name in options}
    return options | {name: _assignments(name, options[name]) for name in _ASSIGNMENTS if name in options}


def show(result: object) -> None:
    """Print a result, and flush it, so that a failure to write is reported with its place."""
    with writing_to("standard output"):
        print(result, flush=True)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def _assignments(flag: str, texts: list[str] | None) -> dict[str, str]:
    """Where a key comes twice, the last `--set` wins, and the values of `--sweep` are joined."""
    values: dict[str, str] = {}
    for key, equals, value in (text.partition("=") for text in texts or ()):
        if not equals:
            raise InputError(f"--{flag} takes KEY=VALUE, not '{key}'.")
        values[key] = f"{values[key]},{value}" if flag == "sweep" and key in values else value.strip()
    return values
