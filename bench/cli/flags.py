"""Makes a command's flags from its declared options, and has the flags that only the command line knows."""

import inspect
import sys
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic.fields import FieldInfo
from typer import Argument, Option

from ...core.writing import writing_to
from ..config.declaring import Declared, Flag, Repeatable, flag_of
from ..config.run_options import Quiet

Mark = TypeVar("Mark")
Command = Callable[..., None]
Given = dict[str, Any]
"""The options that the user gave, by name, as the command's Python function takes them."""

Format = Annotated[str, Option(metavar="table|markdown|csv|json|latex|html", help="How to print the result.")]
AnyFormat = Annotated[
    str | None, Option(metavar="table|markdown|csv|json|latex|html", help="Default: by --output's ending, or table.")
]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write to a file.")]


def with_flags(
    options: type[Declared], *, only: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each of the options, before its own flags. Its first parameter gets the `Given` ones.

    The flags' values stay text. The options' class converts and checks them, as it does a config file's.
    """
    left_out = {*without, *Quiet.model_fields}
    fields = {name: field for name, field in options.in_order().items() if name not in left_out}
    fields = {name: fields[name] for name in only or fields}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_all_flags(**values: Any) -> None:
            given = {name: _value(field, values.pop(name)) for name, field in fields.items()}
            command({name: value for name, value in given.items() if value is not None}, **values)

        _, *command_flags = inspect.signature(command).parameters.values()
        parameters = [_parameter(name, field) for name, field in fields.items()]
        parameters += [flag.replace(kind=flag.KEYWORD_ONLY) for flag in command_flags]
        vars(with_all_flags)["__signature__"] = inspect.Signature(parameters)
        return with_all_flags

    return decorate


def show(result: object) -> None:
    """Print a result, and flush it, so that a failure to write is reported with its place."""
    with writing_to("standard output"):
        print(result, flush=True)


def note(message: str) -> None:
    """Print to standard error."""
    print(message, file=sys.stderr)


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """The option as typer reads it. Its default there is None, so that a config file's value can stand."""
    flag, help = _mark(field, Flag), _help(field)
    if field.kw_only or flag:
        info = Option(flag.name if flag else flag_of(name), metavar=field.title or None, help=help)
    else:
        info = Argument(metavar=field.title, help=help)
    kind = bool if field.annotation is bool else list[str] if _mark(field, Repeatable) else str
    default = inspect.Parameter.empty if field.is_required() else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])


def _help(field: FieldInfo) -> str:
    default = field.default
    if field.is_required() or default is False or default in (None, [], {}):
        return str(field.description)
    return f"{field.description} Default: {','.join(map(str, default)) if isinstance(default, list) else default}."


def _value(field: FieldInfo, parsed: Any) -> object:
    """None for a flag that was not given."""
    repeatable = _mark(field, Repeatable)
    return repeatable.combine(parsed) if repeatable and parsed else parsed


def _mark(field: FieldInfo, kind: type[Mark]) -> Mark | None:
    return next((mark for mark in field.metadata if isinstance(mark, kind)), None)
