"""The options of `import` and `label`. `bench --help` imports this module."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from .declaring import Converted, Declared, Flag, Repeatable, option
from .option_types import Location, Names, OptionalLocation
from .options import UserPath
from .run_options import Limit, Models, Quiet

_FOLDER = "A dataset of your own, with a filters file."


def _pairs(value: object) -> object:
    """`a=b,c=d` as a table."""
    if not isinstance(value, str):
        return value
    pairs = [part.rpartition("=") for part in value.split(",") if part.strip()]
    if not all(name.strip() and other.strip() for name, _, other in pairs):
        raise ValueError("write pairs with commas between them, as in a=b,c=d.")
    return {name.strip(): other.strip() for name, _, other in pairs}


def _several(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


_Pairs = Annotated[
    Converted[str | Mapping[str, str] | None, Annotated[dict[str, str], BeforeValidator(_pairs)]], Repeatable(",".join)
]
_Files = Annotated[
    Converted[str | Path | Sequence[str | Path], Annotated[list[UserPath], BeforeValidator(_several)]], Repeatable(list)
]


class ImportArguments(Declared):
    files: _Files = option("FILE...", "Exports of chats: tables of messages, JSON, or traces.", kw_only=False)
    output: Annotated[Location, Flag("--output")] = option(
        "FOLDER", "The dataset's folder. If it has chats, the new ones are added.", kw_only=False
    )
    keep: Names = option("A,B", "The fields of a chat to keep, such as `lang`. Default: none.", default=[])
    tool: str | None = option("NAME", "The search tool. The arguments of its calls become labels.", default=None)
    arguments: str | None = option(
        "JMESPATH", "Makes filters of a call's arguments. Default: their object `filters`, or all.", default=None
    )
    tool_schema: OptionalLocation = option(
        "FILE.json", "The tool's definition, to propose a filters file from. Default: the export's.", default=None
    )
    items: OptionalLocation = option(
        "FILE", "A catalogue to copy. Without a schema, the filters file is proposed from it.", default=None
    )
    columns: _Pairs = option(
        "MEANING=COLUMN,...",
        "A table's own names for `dialogue`, `speaker`, `text`, `time`, `turn`, `tool`, `arguments`, `items`, "
        "`filters`, or for the `input` and `output` of an exchange.",
        default={},
    )
    speakers: _Pairs = option(
        "NAME=ROLE,...", "Who is `customer`, `assistant` or `tool`. The name `*` stands for all others.", default={}
    )
    where: str | None = option("JMESPATH", "Read only the records for which this is true.", default=None)
    mapping: str | None = option("JMESPATH", "Makes a chat or messages from each record.", default=None)
    keep_personal_data: bool = option("", "Do not replace e-mail addresses, phone and card numbers.", default=False)


class FillArguments(Limit, Models, Quiet):
    folder: Location = option("FOLDER", _FOLDER, kw_only=False)
    systems: Names = option("A,B", "The extractors: names from `bench list systems`, or `FILE.py:Class`.")


class LabelSheetArguments(Declared):
    folder: Location = option("FOLDER", _FOLDER, kw_only=False)
    sheet: Annotated[Location, Flag("--sheet")] = option(
        "FILE", "The CSV file to write.", default=Path("sheet.csv"), kw_only=False
    )
    dialogues: int = option("N", "How many chats the sheet has.", default=50, ge=1)


class MergeArguments(Declared):
    folder: Location = option("FOLDER", _FOLDER, kw_only=False)
    sheet: Location = option("SHEET", "The sheet of `label export`, as CSV or .xlsx.", kw_only=False)
